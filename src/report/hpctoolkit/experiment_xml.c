/* experiment.xml for hpcviewer, and the sources that it shows. xml/experiment.xsd describes it.
 * hpcviewer reads some attributes by position, so their order here matters. */
#include "report/formats.h"
#include "report/hpctoolkit/metric_db.h"
#include "report/piece.h"

#include <inttypes.h>

struct xml_writer {
    const struct result *result;
    FILE *stream;
    struct piece piece;        /* for the nodes */
    struct u32_array stored;   /* the metrics whose values are written, in column order */
    struct table exclusive;    /* a row for each node */
    struct pair_map table_ids; /* by table, and scope or string */
    uint64_t *static_ids;      /* by kind and scope */
    uint64_t next_id;          /* for table rows and static ids alike */
    struct xml_nodes nodes;
    uint32_t open_node; /* an index into those */
};

enum static_kind { STATIC_SCOPE, STATIC_CALL, STATIC_WRAPPER, STATIC_KINDS };
enum table_kind { OF_MODULES, OF_FILES, OF_PROCEDURES };

static const char FOREIGN_LINES[] = "<inline>";

static uint64_t table_id(const struct xml_writer *writer, enum table_kind table, const void *key)
{
    return pair_map_get(&writer->table_ids, table, (uintptr_t)key);
}

static void write_table_row(struct xml_writer *writer, enum table_kind table, const void *key,
                            const char *name)
{
    static const char *const elements[] = {"LoadModule", "File", "Procedure"};
    uint64_t *id = pair_map_slot(&writer->table_ids, table, (uintptr_t)key);
    if (*id)
        return;
    *id = writer->next_id++;
    fprintf(writer->stream, "<%s i=\"%" PRIu64 "\"", elements[table], *id);
    write_xml_attribute(writer->stream, "n", name);
    fputs("/>\n", writer->stream);
}

static void write_file_row(struct xml_writer *writer, const char *file)
{
    if (!*file || table_id(writer, OF_FILES, file))
        return;
    const struct source_file *source = result_source(writer->result, file);
    char *name = source ? text_format("./%s", source->copy) : text_copy(file);
    write_table_row(writer, OF_FILES, file, name);
    free(name);
}

/* A function is itself; all inlined instances of one name are one procedure. */
static const void *procedure_key(const struct scope *scope)
{
    return scope->kind == SCOPE_FUNCTION ? (const void *)scope : scope->name;
}

static void write_name_tables(struct xml_writer *writer)
{
    const struct result *result = writer->result;
    const struct scope *scopes = result->tree.scopes.items;
    size_t count = result->tree.scopes.count;
    fputs("<LoadModuleTable>\n", writer->stream);
    for (size_t nth = 0; nth < count; nth++) {
        const struct scope *scope = &scopes[result->order[nth]];
        if (scope->kind == SCOPE_MODULE)
            write_table_row(writer, OF_MODULES, scope, scope->name);
        if (scope->kind == SCOPE_PHASE)
            write_table_row(writer, OF_MODULES, scopes, result_phase_group(result));
    }
    fputs("</LoadModuleTable>\n<FileTable>\n", writer->stream);
    for (size_t nth = 0; nth < count; nth++) {
        write_file_row(writer, scopes[result->order[nth]].file);
        write_file_row(writer, scopes[result->order[nth]].call_file);
        if (scopes[result->order[nth]].kind == SCOPE_PHASE)
            write_table_row(writer, OF_FILES, scopes[result->order[nth]].file, UNKNOWN_FILE);
    }
    fputs("</FileTable>\n<ProcedureTable>\n", writer->stream);
    write_table_row(writer, OF_PROCEDURES, NULL, "");
    write_table_row(writer, OF_PROCEDURES, FOREIGN_LINES, FOREIGN_LINES);
    for (size_t nth = 0; nth < count; nth++) {
        const struct scope *scope = &scopes[result->order[nth]];
        if (KIND_BIT(scope->kind) & (FUNCTION_KINDS | KIND_BIT(SCOPE_PHASE)))
            write_table_row(writer, OF_PROCEDURES, procedure_key(scope), scope->name);
    }
    fputs("</ProcedureTable>\n", writer->stream);
}

static void begin_metric(FILE *stream, size_t id, const struct metric *metric, bool is_formula)
{
    bool inclusive = id % 2 == 0;
    char *name = text_format("%s (%c)", metric->name, inclusive ? 'I' : 'E');
    fprintf(stream, "<Metric i=\"%zu\"", id);
    write_xml_attribute(stream, "n", name);
    fprintf(stream, " v=\"%s\" t=\"%s\" partner=\"%zu\" show=\"%d\" show-percent=\"%d\"",
            is_formula ? "formula" : "final", inclusive ? "inclusive" : "exclusive", id ^ 1,
            metric->is_shown, metric->has_percent);
    free(name);
}

/* The viewer adds values up for its other views, so only sums are stored. It evaluates the rest
 * as formulas; spreads, which it cannot evaluate, are left out. */
static void write_metric_table(struct xml_writer *writer)
{
    const struct metrics *metrics = &writer->result->metrics;
    FILE *stream = writer->stream;
    char **references[2] = {allocate(metrics->count, sizeof(char *)),
                            allocate(metrics->count, sizeof(char *))};
    size_t id = 0;
    fputs("<MetricTable>\n", stream);
    for (size_t i = 0; i < writer->stored.count * 2; i++, id++) {
        uint32_t number = writer->stored.items[i / 2];
        references[id % 2][number] = text_format("$%zu", id);
        begin_metric(stream, id, &metrics->items[number], false);
        fputs("/>\n", stream);
    }
    for (size_t i = 0; i < metrics->count * 2; i++) {
        const struct metric *metric = &metrics->items[i / 2];
        if (metric->kind != METRIC_DERIVED)
            continue;
        /* One formula cannot name another, so it takes in the other's text. */
        char *formula = references[i % 2][i / 2] =
            formula_for_viewer(&metric->formula, references[i % 2]);
        if (!formula)
            continue;
        begin_metric(stream, id++, metric, true);
        fputs("><MetricFormula t=\"view\"", stream);
        write_xml_attribute(stream, "frm", formula);
        fputs("/></Metric>\n", stream);
    }
    fputs("</MetricTable>\n", stream);
    for (size_t i = 0; i < metrics->count * 2; i++)
        free(references[i % 2][i / 2]);
    free(references[0]);
    free(references[1]);
}

static void write_values(struct xml_writer *writer, uint32_t node, bool with_exclusive)
{
    const uint64_t *exclusive = table_row(&writer->exclusive, node) + OWN_KEYS;
    for (size_t i = 0; i < writer->stored.count; i++) {
        uint64_t values[] = {writer->result->view.cells[writer->stored.items[i]][node],
                             with_exclusive ? exclusive[i] : 0};
        unsigned decimals = writer->result->metrics.items[writer->stored.items[i]].decimals;
        /* A column without a total starts hidden. */
        if (values[0] == NO_VALUE)
            values[0] = node == 0 ? exclusive[i] : 0;
        for (size_t side = 0; side < COUNT_OF(values); side++) {
            if (!values[side])
                continue;
            piece_add_integer(&writer->piece, "<M n=\"", 2 * i + side);
            piece_add_amount(&writer->piece, "\" v=\"", values[side], decimals);
            piece_add(&writer->piece, "\"/>");
        }
    }
    piece_add(&writer->piece, "\n");
}

static inline void add_attribute(struct xml_writer *writer, const char *opening, uint64_t value)
{
    piece_add_integer(&writer->piece, opening, value);
    piece_add(&writer->piece, "\"");
}

/* The viewer's flat view adds up the nodes that have the same one. */
static uint64_t static_id_of(struct xml_writer *writer, const struct scope *scope,
                             enum static_kind kind)
{
    size_t number = (size_t)(scope - writer->result->tree.scopes.items);
    uint64_t *id = &writer->static_ids[kind * writer->result->tree.scopes.count + number];
    if (*id == 0)
        *id = writer->next_id++;
    return *id;
}

static void begin_node(struct xml_writer *writer, const char *element, uint64_t static_id,
                       uint32_t line, uint32_t view_node)
{
    ARRAY_PUSH(&writer->nodes,
               ((struct xml_node){writer->open_node, view_node, text_equal(element, "S")}));
    writer->open_node = (uint32_t)writer->nodes.count - 1;
    piece_add(&writer->piece, "<");
    piece_add(&writer->piece, element);
    add_attribute(writer, " i=\"", writer->nodes.count);
    add_attribute(writer, " s=\"", static_id);
    add_attribute(writer, " l=\"", line);
}

static void end_node(struct xml_writer *writer, const char *element)
{
    piece_add(&writer->piece, "</");
    piece_add(&writer->piece, element);
    piece_add(&writer->piece, ">\n");
    writer->open_node = writer->nodes.items[writer->open_node].parent;
}

struct frame {
    const char *element;
    const void *procedure;
    bool is_named; /* as opposed to a call site or a wrapper, which has its own static id */
    const char *file;
    uint32_t line;
};

static void open_frame(struct xml_writer *writer, uint32_t node, struct frame frame)
{
    uint32_t scope = writer->result->view.nodes.items[node].scope;
    const struct scope_tree *tree = &writer->result->tree;
    const struct scope *module = &tree->scopes.items[scope_tree_enclosing(
        tree, scope, KIND_BIT(SCOPE_MODULE) | KIND_BIT(SCOPE_PROGRAM))];
    uint64_t procedure = table_id(writer, OF_PROCEDURES, frame.procedure);
    begin_node(writer, frame.element,
               frame.is_named ? procedure
                              : static_id_of(writer, &tree->scopes.items[scope], STATIC_WRAPPER),
               frame.line, frame.is_named ? node : NO_INDEX);
    add_attribute(writer, " lm=\"", table_id(writer, OF_MODULES, module));
    add_attribute(writer, " f=\"", table_id(writer, OF_FILES, frame.file));
    add_attribute(writer, " n=\"", procedure);
    piece_add(&writer->piece, text_equal(frame.element, "Pr") ? " a=\"1\">" : ">");
    write_values(writer, node, frame.is_named);
}

static const char *element_of(const struct scope *scope, bool is_call)
{
    static const char *const elements[SCOPE_KIND_COUNT] = {
        [SCOPE_FUNCTION] = "PF", [SCOPE_PHASE] = "PF",  [SCOPE_LINE] = "S",
        [SCOPE_LOOP] = "L",      [SCOPE_INLINE] = "Pr",
    };
    return is_call ? "C" : elements[scope->kind];
}

static void open_node(struct xml_writer *writer, uint32_t node, const struct scope *scope,
                      bool is_call)
{
    const char *element = element_of(scope, is_call);
    if (scope->kind == SCOPE_INLINE)
        open_frame(writer, node,
                   (struct frame){"Pr", NULL, false, scope->call_file, scope->call_line});
    if (scope_is_foreign_line(&writer->result->tree, scope))
        open_frame(writer, node,
                   (struct frame){"Pr", FOREIGN_LINES, false, scope->file, scope->line});
    if (!is_call && KIND_BIT(scope->kind) & (FUNCTION_KINDS | KIND_BIT(SCOPE_PHASE))) {
        open_frame(writer, node,
                   (struct frame){element, procedure_key(scope), true, scope->file, scope->line});
        return;
    }
    begin_node(writer, element, static_id_of(writer, scope, is_call ? STATIC_CALL : STATIC_SCOPE),
               scope->line, node);
    if (scope->kind == SCOPE_LOOP)
        add_attribute(writer, " f=\"", table_id(writer, OF_FILES, scope->file));
    piece_add(&writer->piece, ">");
    write_values(writer, node, !is_call);
}

static void visit_node(void *context, uint32_t node, bool entering)
{
    struct xml_writer *writer = context;
    const struct scope_tree *tree = &writer->result->tree;
    struct view_node shown = writer->result->view.nodes.items[node];
    const struct scope *scope = &tree->scopes.items[shown.scope];
    if (entering) {
        open_node(writer, node, scope, shown.is_call);
        return;
    }
    end_node(writer, element_of(scope, shown.is_call));
    if (scope->kind == SCOPE_INLINE || scope_is_foreign_line(tree, scope))
        end_node(writer, "Pr");
}

static void write_document(struct xml_writer *writer)
{
    const struct result *result = writer->result;
    FILE *stream = writer->stream;
    fputs("<?xml version=\"1.0\"?>\n<HPCToolkitExperiment version=\"2.2\">\n<Header", stream);
    write_xml_attribute(stream, "n", result->title);
    fputs("/>\n<SecCallPathProfile i=\"0\"", stream);
    write_xml_attribute(stream, "n", result->title);
    fputs(">\n<SecHeader>\n", stream);
    write_metric_table(writer);
    write_metric_db_table(result, stream);
    write_name_tables(writer);
    fputs("</SecHeader>\n<SecCallPathProfileData>\n", stream);
    piece_begin(&writer->piece, stream);
    write_values(writer, 0, false);
    /* Always in source order: Hatchet needs a scope's own lines before its other children. */
    view_walk(&result->view, visit_node, writer);
    piece_flush(&writer->piece);
    fputs("</SecCallPathProfileData>\n</SecCallPathProfile>\n</HPCToolkitExperiment>\n", stream);
}

bool write_experiment_xml(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    struct output output;
    if (!output_open(&output, report->folder, "experiment.xml", error))
        return false;
    /* Node 1 is the implicit root. */
    struct xml_writer writer = {.result = result, .stream = output.stream, .next_id = 2};
    ARRAY_PUSH(&writer.nodes, (struct xml_node){0});
    writer.static_ids = allocate(result->tree.scopes.count, STATIC_KINDS * sizeof(uint64_t));
    writer.stored = metrics_summed(&result->metrics, true);
    writer.exclusive = exclusive_costs(result, &writer.stored);
    write_document(&writer);
    table_free(&writer.exclusive);
    free(writer.stored.items);
    pair_map_free(&writer.table_ids);
    free(writer.static_ids);

    bool ok = output_close(&output, error) && write_metric_db(report, &writer.nodes, error);
    free(writer.nodes.items);
    for (size_t i = 0; ok && i < result->sources.count; i++)
        ok = output_copy_file(result->sources.items[i].path, report->folder,
                              result->sources.items[i].copy, error);
    return ok;
}
