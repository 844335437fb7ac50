/* callgrind.out.hpcmem, for KCachegrind and callgrind_annotate. Readers add up the contexts' own
 * costs. */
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

/* `holder` is the scope, or the one around it if the scope is a phase that is being called. */
static void move_to(struct callgrind_writer *writer, uint32_t scope, uint32_t holder)
{
    const struct scope_tree *tree = &writer->result->tree;
    const char *file = tree->scopes.items[scope].file;
    uint32_t function =
        scope_tree_enclosing(tree, holder, KIND_BIT(SCOPE_FUNCTION) | KIND_BIT(SCOPE_PHASE));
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

static void write_costs(const struct callgrind_writer *writer, const uint64_t *costs)
{
    for (size_t m = 0; m < writer->metrics.count; m++) {
        putc_unlocked(' ', writer->stream);
        fputs_unlocked(format_integer(costs[m]).text, writer->stream);
    }
    putc('\n', writer->stream);
}

static void write_own_costs(struct callgrind_writer *writer, uint32_t node, const uint64_t *own)
{
    uint32_t scope = writer->result->view.nodes.items[node].scope;
    bool has_cost = false;
    for (size_t m = 0; m < writer->metrics.count; m++)
        has_cost |= own[m] > 0;
    if (!has_cost)
        return;
    move_to(writer, scope, scope);
    fprintf(writer->stream, "%u", writer->result->tree.scopes.items[scope].line);
    write_costs(writer, own);
}

static void copy_costs(const struct callgrind_writer *writer, uint32_t node, uint64_t *costs)
{
    for (size_t m = 0; m < writer->metrics.count; m++)
        costs[m] = writer->result->view.cells[writer->metrics.items[m]][node];
}

/* Scopes by their place in the result's order, then the count, then the metrics. */
enum { LINK_HOLDER, LINK_SITE, LINK_CALLEE, LINK_COUNT, LINK_COSTS };

/* The calls of all contexts together. Those that recursion folded have a count, but no cost. */
static struct table sum_calls(const struct callgrind_writer *writer)
{
    const struct result *result = writer->result;
    const struct view_node *nodes = result->view.nodes.items;
    const struct scope *scopes = result->tree.scopes.items;
    uint32_t *nth_of = allocate(result->tree.scopes.count, sizeof *nth_of);
    for (uint32_t nth = 0; nth < result->tree.scopes.count; nth++)
        nth_of[result->order[nth]] = nth;
    struct table links = table_of_width(LINK_COSTS + writer->metrics.count);
    for (uint32_t node = 1; node < result->view.nodes.count; node++) {
        if (!nodes[node].is_call)
            continue;
        uint64_t *link = table_add(&links, NULL);
        uint32_t site = nodes[node].scope;
        link[LINK_HOLDER] = nth_of[scopes[site].kind == SCOPE_PHASE ? scopes[site].parent : site];
        link[LINK_SITE] = nth_of[site];
        link[LINK_CALLEE] = nth_of[nodes[node + 1].scope];
        copy_costs(writer, node, link + LINK_COSTS);
    }
    FOR_STORED_ROWS (call, cursor, result->profile,
                     profile_find(result->profile, core_tables[CORE_CALL_COUNTS].name)) {
        uint32_t site = result_line_of(result, call[CALL_SITE_MODULE], call[CALL_SITE_ADDRESS]);
        uint32_t callee = scope_tree_enclosing(
            &result->tree,
            result_line_of(result, call[CALL_CALLEE_MODULE], call[CALL_CALLEE_ADDRESS]),
            KIND_BIT(SCOPE_FUNCTION));
        if (site == NO_INDEX || callee == NO_INDEX) {
            row_cursor_reject(&cursor);
            break;
        }
        uint64_t *link = table_add(&links, NULL);
        link[LINK_HOLDER] = link[LINK_SITE] = nth_of[site];
        link[LINK_CALLEE] = nth_of[callee];
        link[LINK_COUNT] = call[CALL_COUNT];
    }
    free(nth_of);
    table_sum_by_key(&links, LINK_COUNT);
    return links;
}

static void write_calls(struct callgrind_writer *writer)
{
    const struct scope *scopes = writer->result->tree.scopes.items;
    const uint32_t *order = writer->result->order;
    struct table links = sum_calls(writer);
    FOR_ROWS (const uint64_t, link, &links) {
        uint32_t site = order[link[LINK_SITE]];
        uint32_t callee = order[link[LINK_CALLEE]];
        move_to(writer, site, order[link[LINK_HOLDER]]);
        write_function(writer, callee, true);
        /* Samples do not count calls, and readers take a count of 0 for the caller's own cost. */
        fprintf(writer->stream, "calls=%ju %u\n%u", (uintmax_t)max_u64(link[LINK_COUNT], 1),
                scopes[callee].line, scopes[site].line);
        write_costs(writer, link + LINK_COSTS);
    }
    table_free(&links);
}

static void write_header(const struct callgrind_writer *writer)
{
    FILE *stream = writer->stream;
    fputs("# callgrind format\nversion: 1\ncreator: hpcmem\ncmd: ", stream);
    write_plain_text(stream, writer->result->title);
    fputs("\npositions: line\nevents:", stream);
    for (size_t m = 0; m < writer->metrics.count; m++) {
        const struct metric *metric = &writer->result->metrics.items[writer->metrics.items[m]];
        putc(' ', stream);
        for (const char *at = metric->name; *at; at++)
            putc(isalnum((unsigned char)*at) ? *at : '_', stream);
        /* The format has whole numbers only. */
        if (metric->decimals > 0)
            fprintf(stream, "_x1e%u", metric->decimals);
    }
    fputs("\nsummary:", stream);
    uint64_t *totals = allocate(writer->metrics.count, sizeof *totals);
    copy_costs(writer, 0, totals);
    write_costs(writer, totals);
    free(totals);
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
        write_own_costs(&writer, node, table_row(&costs, node) + OWN_KEYS);
    }
    write_calls(&writer);
    table_free(&costs);
    free(writer.metrics.items);
    pair_map_free(&writer.names);
    return output_close(&output, error);
}
