/* Builds the view from calling contexts. Only those that lead to a cost get nodes. */
#include "driver/result.h"
#include "ledger/context_tree.h"

struct unfolder {
    struct profile *profile;
    struct table calls;    /* by key */
    uint32_t *nodes;       /* by call: the callee's, or 0 */
    struct u32_array path; /* calls that still need one */
};

static uint32_t function_of(const struct profile *profile, uint32_t line)
{
    return scope_tree_enclosing(&profile->tree, line, KIND_BIT(SCOPE_FUNCTION));
}

/* Code can run in another function's context: at the root, inside a library, and where a library
 * that was not recorded calls back. That function then gets a node of its own. */
static uint32_t node_for_code(struct profile *profile, uint32_t context_node, uint32_t line)
{
    struct view *view = &profile->view;
    uint32_t function = function_of(profile, line);
    uint32_t expected = view->nodes.items[context_node].scope;
    if (function == expected)
        return context_node;
    return context_node ? view_call(view, context_node, expected, function)
                        : view_child(view, 0, function);
}

static uint32_t add_call(struct profile *profile, uint32_t context_node, const uint64_t *call)
{
    uint32_t site = profile_line_of(profile, call[CONTEXT_SITE_MODULE], call[CONTEXT_SITE_ADDRESS]);
    uint32_t callee = function_of(profile, profile_line_of(profile, call[CONTEXT_CALLEE_MODULE],
                                                           call[CONTEXT_CALLEE_ADDRESS]));
    if (function_of(profile, site) == NO_INDEX || callee == NO_INDEX)
        return NO_INDEX;
    struct view *view = &profile->view;
    uint32_t holder = view_descend(view, &profile->tree, node_for_code(profile, context_node, site),
                                   profile->tree.scopes.items[site].parent);
    return view_call(view, holder, site, callee);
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
        node = unfolder->nodes[call] = add_call(unfolder->profile, node, table_row(calls, call));
    }
    return node;
}

static uint32_t node_of_charge(struct unfolder *unfolder, const uint64_t *row)
{
    struct profile *profile = unfolder->profile;
    uint32_t context_node = node_of_context(unfolder, row[CHARGE_CONTEXT]);
    uint32_t line = profile_line_of(profile, row[CHARGE_MODULE], row[CHARGE_ADDRESS]);
    if (context_node == NO_INDEX || function_of(profile, line) == NO_INDEX ||
        row[CHARGE_THREAD] >= profile->threads.rows)
        return NO_INDEX;
    return view_descend(&profile->view, &profile->tree, node_for_code(profile, context_node, line),
                        line);
}

static void charge(struct profile *profile, uint32_t node, const uint64_t *row)
{
    const struct metrics *metrics = &profile->metrics;
    size_t of_thread = metrics->first_of_thread + row[CHARGE_THREAD] * metrics->per_thread;
    for (size_t m = 0; m < metrics->count && metrics->items[m].kind != METRIC_OF_THREAD; m++) {
        if (!metrics->items[m].weights)
            continue;
        uint64_t value = metric_weigh(metrics, &metrics->items[m], row + CHARGE_KEYS);
        profile->view.cells[m][node] += value;
        if (metrics->per_thread)
            profile->view.cells[of_thread++][node] += value;
    }
}

/* The first reading makes the nodes, and the second fills their cells. */
static void read_charges(struct unfolder *unfolder, bool has_cells, struct error *error)
{
    const struct reduced_profile *reduced = unfolder->profile->reduced;
    struct u32_array *nodes = &unfolder->profile->view.sources;
    struct row_cursor cursor =
        row_cursor_open(reduced, reduced_find(reduced, "context_sites"), error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));) {
        if (has_cells)
            charge(unfolder->profile, nodes->items[cursor.next - 1], row);
        else
            ARRAY_PUSH(nodes, node_of_charge(unfolder, row));
        if (*ARRAY_LAST(nodes) == NO_INDEX)
            row_cursor_reject(&cursor);
    }
    row_cursor_close(&cursor);
}

void profile_unfold_contexts(struct profile *profile, struct error *error)
{
    struct view *view = &profile->view;
    struct unfolder unfolder = {
        .profile = profile,
        .calls = reduced_load(profile->reduced, "context_calls", NO_VALUE, error),
    };
    unfolder.nodes = allocate(unfolder.calls.rows, sizeof *unfolder.nodes);
    read_charges(&unfolder, false, error);
    for (size_t m = 0; m < view->metrics; m++)
        if (metric_is_sum(&profile->metrics.items[m]))
            view->cells[m] = allocate(view->nodes.count, sizeof(uint64_t));
    read_charges(&unfolder, true, error);
    for (size_t m = 0; m < view->metrics; m++)
        for (size_t node = view->nodes.count; view->cells[m] && node-- > 1;)
            view->cells[m][view->nodes.items[node].parent] += view->cells[m][node];
    table_free(&unfolder.calls);
    free(unfolder.nodes);
    free(unfolder.path.items);
}
