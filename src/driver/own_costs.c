#include "driver/own_costs.h"

#include "ledger/context_tree.h"

struct u32_array summed_metrics(const struct profile *profile)
{
    struct u32_array metrics = {0};
    for (uint32_t i = 0; i < profile->metrics.count; i++)
        if (profile->metrics.items[i].weights)
            ARRAY_PUSH(&metrics, i);
    return metrics;
}

bool has_costs_by_thread(const struct profile *profile)
{
    return reduced_find(profile->reduced, "thread_sites") != NULL;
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

struct table own_costs_of_all(const struct profile *profile, const struct u32_array *metrics)
{
    const struct view *view = &profile->view;
    struct table table = create_table(metrics);
    for (size_t node = 0; node < view->nodes.count; node++) {
        uint64_t *row = table_add(&table, NULL);
        row[OWN_NODE] = node;
        for (size_t m = 0; m < metrics->count; m++) {
            uint64_t cell = view->cells[metrics->items[m]][node];
            bool is_inherited = metric_is_inherited(profile, metrics->items[m]);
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
                        const struct profile *profile, const struct u32_array *metrics)
{
    for (size_t m = 0; m < metrics->count; m++)
        if (metric_is_inherited(profile, metrics->items[m]))
            table_row(costs, holder)[OWN_KEYS + m] += table_row(costs, line)[OWN_KEYS + m];
}

struct table exclusive_costs(const struct profile *profile, const struct u32_array *metrics)
{
    const struct view_node *nodes = profile->view.nodes.items;
    const struct scope *scopes = profile->tree.scopes.items;
    struct table costs = own_costs_of_all(profile, metrics);
    for (uint32_t node = 1; node < costs.rows; node++) {
        for (size_t m = 0; m < metrics->count; m++)
            if (!metric_is_inherited(profile, metrics->items[m]))
                table_row(&costs, 0)[OWN_KEYS + m] += table_row(&costs, node)[OWN_KEYS + m];
        if (nodes[node].is_call || scopes[nodes[node].scope].kind != SCOPE_LINE)
            continue;

        uint32_t function = nodes[node].parent;
        while (function != 0 && !(KIND_BIT(scopes[nodes[function].scope].kind) & FUNCTION_KINDS))
            function = nodes[function].parent;
        add_line_to(&costs, nodes[node].parent, node, profile, metrics);
        if (function != 0 && function != nodes[node].parent)
            add_line_to(&costs, function, node, profile, metrics);
    }
    return costs;
}

struct table own_costs_by_thread(const struct profile *profile, const struct u32_array *metrics,
                                 struct error *error)
{
    if (!has_costs_by_thread(profile))
        return own_costs_of_all(profile, metrics);
    const struct view *view = &profile->view;
    struct row_sums sums = {create_table(metrics), OWN_KEYS, 0};
    size_t keys = view->has_contexts ? CHARGE_KEYS : THREAD_SITE_KEYS;
    struct row_cursor cursor = row_cursor_open(
        profile->reduced,
        reduced_find(profile->reduced, view->has_contexts ? "context_sites" : "thread_sites"),
        error);
    for (const uint64_t *site; (site = row_cursor_next(&cursor));) {
        uint64_t source = view->has_contexts ? cursor.next - 1
                                             : profile_line_of(profile, site[THREAD_SITE_MODULE],
                                                               site[THREAD_SITE_ADDRESS]);
        if (source >= view->sources.count || site[THREAD_SITE_THREAD] >= profile->threads.rows) {
            row_cursor_reject(&cursor);
            break;
        }
        uint32_t node = view->sources.items[source];
        uint64_t *row = table_add(&sums.table, NULL);
        row[OWN_THREAD] = site[THREAD_SITE_THREAD];
        row[OWN_NODE] = node;
        for (size_t m = 0; m < metrics->count; m++)
            if (view->cells[metrics->items[m]][node] != NO_VALUE)
                row[OWN_KEYS + m] = metric_weigh(
                    &profile->metrics, &profile->metrics.items[metrics->items[m]], site + keys);
        row_sums_tidy(&sums);
    }
    row_cursor_close(&cursor);
    table_sum_by_key(&sums.table, OWN_KEYS);
    return sums.table;
}
