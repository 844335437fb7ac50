#include "driver/own_costs.h"

#include "ledger/context_tree.h"

bool has_costs_by_thread(const struct result *result)
{
    return profile_find(result->profile, "thread_sites") != NULL;
}

static struct table create_table(const struct u32_array *metrics)
{
    char *declaration = text_copy("thread node");
    for (size_t m = 0; m < metrics->count; m++)
        text_append(&declaration, " value");
    struct table table = table_create("", "", declaration);
    free(declaration);
    return table;
}

struct table own_costs_of_all(const struct result *result, const struct u32_array *metrics)
{
    const struct view *view = &result->view;
    struct table table = create_table(metrics);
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

static void add_line_to(struct table *costs, uint32_t holder, uint32_t line,
                        const struct result *result, const struct u32_array *metrics)
{
    for (size_t m = 0; m < metrics->count; m++)
        if (metric_is_inherited(result, metrics->items[m]))
            table_row(costs, holder)[OWN_KEYS + m] += table_row(costs, line)[OWN_KEYS + m];
}

struct table exclusive_costs(const struct result *result, const struct u32_array *metrics)
{
    const struct view_node *nodes = result->view.nodes.items;
    const struct scope *scopes = result->tree.scopes.items;
    struct table costs = own_costs_of_all(result, metrics);
    for (uint32_t node = 1; node < costs.rows; node++) {
        for (size_t m = 0; m < metrics->count; m++)
            if (!metric_is_inherited(result, metrics->items[m]))
                table_row(&costs, 0)[OWN_KEYS + m] += table_row(&costs, node)[OWN_KEYS + m];
        if (nodes[node].is_call || scopes[nodes[node].scope].kind != SCOPE_LINE)
            continue;

        uint32_t function = nodes[node].parent;
        while (function != 0 && !(KIND_BIT(scopes[nodes[function].scope].kind) & FUNCTION_KINDS))
            function = nodes[function].parent;
        add_line_to(&costs, nodes[node].parent, node, result, metrics);
        if (function != 0 && function != nodes[node].parent)
            add_line_to(&costs, function, node, result, metrics);
    }
    return costs;
}

struct table own_costs_by_thread(const struct result *result, const struct u32_array *metrics)
{
    if (!has_costs_by_thread(result))
        return own_costs_of_all(result, metrics);
    const struct view *view = &result->view;
    struct row_sums sums = {create_table(metrics), OWN_KEYS, 0};
    size_t keys = view->has_contexts ? CONTEXT_CHARGE_KEYS : THREAD_CHARGE_KEYS;
    struct row_cursor cursor = row_cursor_open(
        result->profile,
        profile_find(result->profile, view->has_contexts ? "context_sites" : "thread_sites"));
    for (const uint64_t *charge; (charge = row_cursor_next(&cursor));) {
        uint64_t source = view->has_contexts ? cursor.next - 1
                                             : result_line_of(result, charge[THREAD_CHARGE_MODULE],
                                                              charge[THREAD_CHARGE_ADDRESS]);
        if (source >= view->sources.count || charge[THREAD_CHARGE_THREAD] >= result->threads.rows) {
            row_cursor_reject(&cursor);
            break;
        }
        uint32_t node = view->sources.items[source];
        uint64_t *row = table_add(&sums.table, NULL);
        row[OWN_THREAD] = charge[THREAD_CHARGE_THREAD];
        row[OWN_NODE] = node;
        for (size_t m = 0; m < metrics->count; m++)
            if (view->cells[metrics->items[m]][node] != NO_VALUE)
                row[OWN_KEYS + m] = metric_weigh(
                    &result->metrics, &result->metrics.items[metrics->items[m]], charge + keys);
        row_sums_tidy(&sums);
    }
    row_cursor_close(&cursor);
    table_sum_by_key(&sums.table, OWN_KEYS);
    return sums.table;
}
