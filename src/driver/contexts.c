/* Builds the view from calling contexts. Only those that lead to a cost get nodes. */
#include "driver/steps.h"

struct found_node {
    uint64_t context;
    uint32_t line;
    uint32_t node;
};

/* Where a context's code goes. A traced call leads to one function, and a sampled one to any. */
struct landing {
    uint32_t node;      /* of the function, or else of the scope that holds the call */
    uint32_t call_site; /* NO_INDEX for a function */
};

#define ROOT_LANDING ((struct landing){0, NO_INDEX})
#define NO_LANDING ((struct landing){NO_INDEX, NO_INDEX})

struct unfolder {
    struct result *result;
    struct table calls;       /* by key */
    struct landing *landings; /* by call; with the node 0 until it is needed */
    struct u32_array path;    /* calls that still need one */
    size_t hint;
    struct found_node latest; /* most rows continue the line of the one before */
};

static uint32_t function_of(const struct result *result, uint32_t line)
{
    return scope_tree_enclosing(&result->tree, line, KIND_BIT(SCOPE_FUNCTION));
}

/* Code can run in another function's context: at the root, inside a library, and where a library
 * that was not recorded calls back. That function then gets a node of its own. */
static uint32_t node_for_code(struct result *result, struct landing landing, uint32_t line)
{
    struct view *view = &result->view;
    uint32_t function = function_of(result, line);
    if (landing.call_site != NO_INDEX)
        return view_call(view, landing.node, landing.call_site, function);
    uint32_t expected = view->nodes.items[landing.node].scope;
    if (function == expected)
        return landing.node;
    return landing.node ? view_call(view, landing.node, expected, function)
                        : view_child(view, 0, function);
}

static struct landing add_call(struct result *result, struct landing caller, const uint64_t *call)
{
    uint32_t call_site =
        result_line_of(result, call[CONTEXT_SITE_MODULE], call[CONTEXT_SITE_ADDRESS]);
    if (function_of(result, call_site) == NO_INDEX)
        return NO_LANDING;
    struct view *view = &result->view;
    uint32_t holder = view_descend(view, &result->tree, node_for_code(result, caller, call_site),
                                   result->tree.scopes.items[call_site].parent);
    if (call[CONTEXT_CALLEE_MODULE] == NO_VALUE)
        return (struct landing){holder, call_site};
    uint32_t callee = function_of(
        result, result_line_of(result, call[CONTEXT_CALLEE_MODULE], call[CONTEXT_CALLEE_ADDRESS]));
    return callee == NO_INDEX
               ? NO_LANDING
               : (struct landing){view_call(view, holder, call_site, callee), NO_INDEX};
}

/* Returns NO_LANDING if the tables contradict each other. */
static struct landing landing_of(struct unfolder *unfolder, uint64_t key)
{
    const struct table *calls = &unfolder->calls;
    struct landing landing = ROOT_LANDING;
    unfolder->path.count = 0;
    while (key != 0 && landing.node == 0) {
        size_t below = count_at_or_below(calls->cells.items, calls->rows,
                                         calls->width * sizeof(uint64_t), key);
        if (below == 0 || table_row(calls, below - 1)[CONTEXT_KEY] != key ||
            unfolder->path.count == calls->rows)
            return NO_LANDING;
        key = table_row(calls, below - 1)[CONTEXT_PARENT];
        if (unfolder->landings[below - 1].node == 0)
            ARRAY_PUSH(&unfolder->path, (uint32_t)below - 1);
        else
            landing = unfolder->landings[below - 1];
    }
    while (unfolder->path.count > 0 && landing.node != NO_INDEX) {
        uint32_t call = unfolder->path.items[--unfolder->path.count];
        landing = add_call(unfolder->result, landing, table_row(calls, call));
        unfolder->landings[call] = landing;
    }
    return landing;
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
    struct landing landing = landing_of(unfolder, context);
    if (landing.node == NO_INDEX || function_of(result, line) == NO_INDEX)
        return NO_INDEX;
    uint32_t node =
        view_descend(&result->view, &result->tree, node_for_code(result, landing, line), line);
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
    unfolder.landings = allocate(unfolder.calls.rows, sizeof *unfolder.landings);
    read_charges(&unfolder, false);
    view_add_cells(view, &result->metrics);
    read_charges(&unfolder, true);
    for (size_t m = 0; m < view->metrics; m++)
        for (size_t node = view->nodes.count; view->cells[m] && node-- > 1;)
            view->cells[m][view->nodes.items[node].parent] += view->cells[m][node];
    table_free(&unfolder.calls);
    free(unfolder.landings);
    free(unfolder.path.items);
}
