#include "driver/own_costs.h"

bool has_costs_by_thread(const struct result *result)
{
    return profile_find(result->profile, "thread_sites") != NULL;
}

struct table own_costs_of_all(const struct result *result, const struct u32_array *metrics)
{
    const struct view *view = &result->view;
    struct table table = table_of_width(OWN_KEYS + metrics->count);
    for (size_t node = 0; node < view->nodes.count; node++) {
        uint64_t *row = table_add(&table, NULL);
        row[OWN_NODE] = node;
        for (size_t m = 0; m < metrics->count; m++) {
            uint64_t cell = view->cells[metrics->items[m]][node];
            bool is_inherited = metric_is_inherited(result, metrics->items[m]);
            if (cell == NO_VALUE || (!is_inherited && view->nodes.items[node].is_call))
                continue;
            row[OWN_KEYS + m] = cell;
            if (is_inherited && node > 0)
                table_row(&table, view->nodes.items[node].parent)[OWN_KEYS + m] -= cell;
        }
    }
    return table;
}

size_t exclusive_holders(const struct result *result, uint32_t node, uint32_t holders[2])
{
    const struct view_node *nodes = result->view.nodes.items;
    const struct scope *scopes = result->tree.scopes.items;
    if (nodes[node].is_call || scopes[nodes[node].scope].kind != SCOPE_LINE)
        return 0;
    uint32_t function = nodes[node].parent;
    while (function != 0 && !(KIND_BIT(scopes[nodes[function].scope].kind) & FUNCTION_KINDS))
        function = nodes[function].parent;
    holders[0] = nodes[node].parent;
    holders[1] = function;
    return function == 0 || function == holders[0] ? 1 : 2;
}

struct table exclusive_costs(const struct result *result, const struct u32_array *metrics)
{
    struct table costs = own_costs_of_all(result, metrics);
    for (uint32_t node = 1; node < costs.rows; node++) {
        uint32_t holders[2];
        size_t count = exclusive_holders(result, node, holders);
        for (size_t m = 0; m < metrics->count; m++) {
            uint64_t own = table_row(&costs, node)[OWN_KEYS + m];
            if (!metric_is_inherited(result, metrics->items[m]))
                table_row(&costs, 0)[OWN_KEYS + m] += own;
            else
                for (size_t i = 0; i < count; i++)
                    table_row(&costs, holders[i])[OWN_KEYS + m] += own;
        }
    }
    return costs;
}

/* Charges come thread by thread, so only a node's latest row can be the one. Those count from 1. */
static uint64_t *row_for(struct table *sums, size_t *latest_rows, uint64_t thread, uint32_t node)
{
    if (!latest_rows[node] || table_row(sums, latest_rows[node] - 1)[OWN_THREAD] != thread) {
        uint64_t *row = table_add(sums, NULL);
        row[OWN_THREAD] = thread;
        row[OWN_NODE] = node;
        latest_rows[node] = sums->rows;
    }
    return table_row(sums, latest_rows[node] - 1);
}

struct table own_costs_by_thread(const struct result *result, const struct u32_array *metrics)
{
    if (!has_costs_by_thread(result))
        return own_costs_of_all(result, metrics);
    const struct view *view = &result->view;
    struct table sums = table_of_width(OWN_KEYS + metrics->count);
    size_t *latest_rows = allocate(view->nodes.count, sizeof *latest_rows);
    size_t hint = 0;
    size_t keys = view->has_contexts ? CONTEXT_CHARGE_KEYS : THREAD_CHARGE_KEYS;
    FOR_STORED_ROWS (
        charge, cursor, result->profile,
        profile_find(result->profile, view->has_contexts ? "context_sites" : "thread_sites")) {
        uint64_t source = view->has_contexts
                              ? cursor.next - 1
                              : result_next_line(result, charge[THREAD_CHARGE_MODULE],
                                                 charge[THREAD_CHARGE_ADDRESS], &hint);
        if (source >= view->sources.count || charge[THREAD_CHARGE_THREAD] >= result->threads.rows) {
            row_cursor_reject(&cursor);
            break;
        }
        uint32_t node = view->sources.items[source];
        uint64_t *row = row_for(&sums, latest_rows, charge[THREAD_CHARGE_THREAD], node);
        for (size_t m = 0; m < metrics->count; m++)
            if (view->cells[metrics->items[m]][node] != NO_VALUE)
                row[OWN_KEYS + m] += metric_weigh(
                    &result->metrics, &result->metrics.items[metrics->items[m]], charge + keys);
    }
    free(latest_rows);
    table_sum_by_key(&sums, OWN_KEYS);
    return sums;
}
