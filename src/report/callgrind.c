/* callgrind.out.hpcmem, for KCachegrind and callgrind_annotate. Readers add up the contexts. */
#include "driver/own_costs.h"
#include "report/formats.h"

enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION };

struct callgrind_writer {
    const struct result *result;
    FILE *stream;
    struct u32_array metrics;
    struct pair_map names;
    uint32_t function; /* the scope that the stream stands in */
    const char *file;
};

/* Each name is given once. Its number also keeps a name such as "(1) x" from being misread. */
static void write_name(struct callgrind_writer *writer, const char *key, enum name_kind kind,
                       const char *name)
{
    size_t known = writer->names.count;
    uint32_t number = pair_map_number(&writer->names, kind, (uintptr_t)name);
    fprintf(writer->stream, "%s=(%u)", key, number + 1);
    if (number == known) {
        putc(' ', writer->stream);
        write_plain_text(writer->stream, *name ? name : "???");
    }
    putc('\n', writer->stream);
}

static void write_function(struct callgrind_writer *writer, uint32_t function, bool is_callee)
{
    const struct scope_tree *tree = &writer->result->tree;
    const struct scope *scope = &tree->scopes.items[function];
    uint32_t module =
        scope_tree_enclosing(tree, function, KIND_BIT(SCOPE_MODULE) | KIND_BIT(SCOPE_PROGRAM));
    write_name(writer, is_callee ? "cob" : "ob", NAME_OBJECT, tree->scopes.items[module].name);
    write_name(writer, is_callee ? "cfi" : "fl", NAME_FILE, scope->file);
    write_name(writer, is_callee ? "cfn" : "fn", NAME_FUNCTION, scope->name);
}

static void move_to(struct callgrind_writer *writer, uint32_t node)
{
    const struct view *view = &writer->result->view;
    const struct scope_tree *tree = &writer->result->tree;
    const char *file = tree->scopes.items[view->nodes.items[node].scope].file;
    /* A phase's call has the scope of the phase that it leads to. */
    uint32_t holder = view->nodes.items[node].is_call ? view->nodes.items[node].parent : node;
    uint32_t function = scope_tree_enclosing(tree, view->nodes.items[holder].scope,
                                             KIND_BIT(SCOPE_FUNCTION) | KIND_BIT(SCOPE_PHASE));
    if (function != writer->function) {
        putc('\n', writer->stream);
        write_function(writer, function, false);
        writer->function = function;
        writer->file = tree->scopes.items[function].file;
    }
    if (file != writer->file)
        write_name(writer, "fi", NAME_FILE, file);
    writer->file = file;
}

/* NULL stands for the node's whole cost. */
static void write_costs(const struct callgrind_writer *writer, uint32_t node, const uint64_t *own)
{
    for (size_t m = 0; m < writer->metrics.count; m++) {
        putc_unlocked(' ', writer->stream);
        uint64_t value = own ? own[m] : writer->result->view.cells[writer->metrics.items[m]][node];
        fputs_unlocked(format_integer(value).text, writer->stream);
    }
    putc('\n', writer->stream);
}

static void write_node(struct callgrind_writer *writer, uint32_t node, const uint64_t *own)
{
    const struct view_node *shown = &writer->result->view.nodes.items[node];
    const struct scope *scopes = writer->result->tree.scopes.items;
    bool has_cost = shown->is_call;
    for (size_t m = 0; m < writer->metrics.count; m++)
        has_cost |= own[m] > 0;
    if (!has_cost)
        return;
    move_to(writer, node);
    if (shown->is_call) {
        /* Calls are not counted, and readers take a count of 0 for the caller's own cost. */
        write_function(writer, shown[1].scope, true);
        fprintf(writer->stream, "calls=1 %u\n", scopes[shown[1].scope].line);
    }
    fprintf(writer->stream, "%u", scopes[shown->scope].line);
    write_costs(writer, node, shown->is_call ? NULL : own);
}

static void write_header(const struct callgrind_writer *writer)
{
    FILE *stream = writer->stream;
    fputs("# callgrind format\nversion: 1\ncreator: hpcmem\ncmd: ", stream);
    write_plain_text(stream, writer->result->title);
    fputs("\npositions: line\nevents:", stream);
    for (size_t m = 0; m < writer->metrics.count; m++) {
        putc(' ', stream);
        for (const char *at = writer->result->metrics.items[writer->metrics.items[m]].name; *at;
             at++)
            putc(isalnum((unsigned char)*at) ? *at : '_', stream);
    }
    fputs("\nsummary:", stream);
    write_costs(writer, 0, NULL);
}

bool write_callgrind(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    struct output output;
    if (!output_open(&output, report->folder, "callgrind.out.hpcmem", error))
        return false;
    struct callgrind_writer writer = {
        .result = result, .stream = output.stream, .function = NO_INDEX};
    for (uint32_t i = 0; i < result->metrics.count; i++)
        if (result->metrics.items[i].kind == METRIC_ADDITIVE)
            ARRAY_PUSH(&writer.metrics, i);
    write_header(&writer);
    struct table costs = own_costs_of_all(result, &writer.metrics);
    for (size_t nth = 1; nth < result->view.nodes.count; nth++) {
        uint32_t node = result->view.order[nth];
        write_node(&writer, node, table_row(&costs, node) + OWN_KEYS);
    }
    table_free(&costs);
    free(writer.metrics.items);
    pair_map_free(&writer.names);
    return output_close(&output, error);
}
