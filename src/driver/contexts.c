/* Builds the view from calling contexts. Only those that lead to a cost get nodes. */
#include "driver/steps.h"

struct found_node {
    uint64_t context;
    uint32_t line;
    uint32_t node;
};

struct unfolder {
    struct result *result;
    struct table calls;    /* by key */
    uint32_t *nodes;       /* by call: the callee's, or 0 */
    struct u32_array path; /* calls that still need one */
    size_t hint;
    struct found_node latest; /* most rows continue the line of the one before */
};

static uint32_t function_of(const struct result *result, uint32_t line)
{
    return scope_tree_enclosing(&result->tree, line, KIND_BIT(SCOPE_FUNCTION));
}

/* Code can run in another function's context: at the root, inside a library, and where a library
 * that was not recorded calls back. That function then gets a node of its own. */
static uint32_t node_for_code(struct result *result, uint32_t context_node, uint32_t line)
{
    struct view *view = &result->view;
    uint32_t function = function_of(result, line);
    uint32_t expected = view->nodes.items[context_node].scope;
    if (function == expected)
        return context_node;
    return context_node ? view_call(view, context_node, expected, function)
                        : view_child(view, 0, function);
}

static uint32_t add_call(struct result *result, uint32_t context_node, const uint64_t *call)
{
    uint32_t call_site =
        result_line_of(result, call[CONTEXT_SITE_MODULE], call[CONTEXT_SITE_ADDRESS]);
    uint32_t callee = function_of(
        result, result_line_of(result, call[CONTEXT_CALLEE_MODULE], call[CONTEXT_CALLEE_ADDRESS]));
    if (function_of(result, call_site) == NO_INDEX || callee == NO_INDEX)
        return NO_INDEX;
    struct view *view = &result->view;
    uint32_t holder =
        view_descend(view, &result->tree, node_for_code(result, context_node, call_site),
                     result->tree.scopes.items[call_site].parent);
    return view_call(view, holder, call_site, callee);
}

/* Returns NO_INDEX if the tables contradict each other. */
static uint32_t node_of_context(struct unfolder *unfolder, uint64_t key)
{
    const struct table *calls = &unfolder->calls;
    uint32_t node = 0;
    unfolder->path.count = 0;
    while (key != 0 && node == 0) {
        size_t below = count_at_or_below(calls->cells.items, calls->rows,
                                         calls->width * sizeof(uint64_t), key);
        if (below == 0 || table_row(calls, below - 1)[CONTEXT_KEY] != key ||
            unfolder->path.count == calls->rows)
            return NO_INDEX;
        node = unfolder->nodes[below - 1];
        key = table_row(calls, below - 1)[CONTEXT_PARENT];
        if (node == 0)
            ARRAY_PUSH(&unfolder->path, (uint32_t)below - 1);
    }
    while (unfolder->path.count > 0 && node != NO_INDEX) {
        uint32_t call = unfolder->path.items[--unfolder->path.count];
        node = unfolder->nodes[call] = add_call(unfolder->result, node, table_row(calls, call));
    }
    return node;
}

static uint32_t node_of_charge(struct unfolder *unfolder, const uint64_t *row)
{
    struct result *result = unfolder->result;
    uint64_t context = row[CONTEXT_CHARGE_CONTEXT];
    uint32_t line = result_next_line(result, row[CONTEXT_CHARGE_MODULE],
                                     row[CONTEXT_CHARGE_ADDRESS], &unfolder->hint);
    if (line == NO_INDEX || row[CONTEXT_CHARGE_THREAD] >= result->threads.rows)
        return NO_INDEX;
    if (line == unfolder->latest.line && context == unfolder->latest.context)
        return unfolder->latest.node;
    uint32_t context_node = node_of_context(unfolder, context);
    if (context_node == NO_INDEX || function_of(result, line) == NO_INDEX)
        return NO_INDEX;
    uint32_t node =
        view_descend(&result->view, &result->tree, node_for_code(result, context_node, line), line);
    unfolder->latest = (struct found_node){context, line, node};
    return node;
}

static void charge(struct result *result, uint32_t node, const uint64_t *row)
{
    const struct metrics *metrics = &result->metrics;
    size_t of_thread = metrics->first_of_thread + row[CONTEXT_CHARGE_THREAD] * metrics->per_thread;
    for (size_t m = 0; m < metrics->count && metrics->items[m].kind != METRIC_OF_THREAD; m++) {
        if (!metrics->items[m].weights)
            continue;
        uint64_t value = metric_weigh(metrics, &metrics->items[m], row + CONTEXT_CHARGE_KEYS);
        result->view.cells[m][node] += value;
        if (metrics->per_thread)
            result->view.cells[of_thread++][node] += value;
    }
}

/* The first reading makes the nodes, and the second fills their cells. */
static void read_charges(struct unfolder *unfolder, bool has_cells)
{
    const struct profile *profile = unfolder->result->profile;
    struct u32_array *nodes = &unfolder->result->view.sources;
    FOR_STORED_ROWS (row, cursor, profile, profile_find(profile, "context_sites")) {
        if (has_cells)
            charge(unfolder->result, nodes->items[cursor.next - 1], row);
        else
            ARRAY_PUSH(nodes, node_of_charge(unfolder, row));
        if (*ARRAY_LAST(nodes) == NO_INDEX)
            row_cursor_reject(&cursor);
    }
}

void result_unfold_contexts(struct result *result)
{
    struct view *view = &result->view;
    struct unfolder unfolder = {
        .result = result,
        .latest.line = NO_INDEX,
        .calls = profile_load(result->profile, "context_calls", NO_VALUE),
    };
    unfolder.nodes = allocate(unfolder.calls.rows, sizeof *unfolder.nodes);
    read_charges(&unfolder, false);
    view_add_cells(view, &result->metrics);
    read_charges(&unfolder, true);
    for (size_t m = 0; m < view->metrics; m++)
        for (size_t node = view->nodes.count; view->cells[m] && node-- > 1;)
            view->cells[m][view->nodes.items[node].parent] += view->cells[m][node];
    table_free(&unfolder.calls);
    free(unfolder.nodes);
    free(unfolder.path.items);
}
