#include "features/contexts/call_tables.h"

#include "driver/labels.h"

enum { CONTEXTS, INCLUSIVE, CALLERS, LIBRARY_CALLS };

/* Columns for metrics follow in each. */
const struct table_spec call_tables[] = {
    [CONTEXTS] = {"contexts", "", "context:id parent:id function:text called_at:text", 0},
    [INCLUSIVE] = {"inclusive", "", "function:text", 0},
    [CALLERS] = {"callers", "", "function:text called_at:text", 0},
    [LIBRARY_CALLS] = {"library_calls", "Library cost, at the application's call",
                       "function:text called_at:text", TABLE_FOLLOWS_CODE},
    {0},
};

enum { FIRST_SCOPE, SECOND_SCOPE, PAIR_KEYS };

struct tabulator {
    struct result *result;
    const struct metric **metrics; /* the cost, then the other additive ones */
    size_t metric_count;
    uint32_t *order_indexes;   /* by scope: where it stands in the profile's order */
    uint32_t *depths;          /* by scope: how many of its activations are open */
    uint64_t *ids;             /* by node: its row in `contexts`, plus 1 */
    uint32_t *library_entries; /* by node of a library: the one that the application called */
    uint64_t *texts;           /* by scope: its label's number, plus 1 */
    struct table contexts;
    /* Two scopes, by their index in the order, and then the metrics. */
    struct table inclusive;
    struct table callers;
    struct table library_calls;
};

static uint64_t label_of(struct tabulator *tabulator, uint32_t scope)
{
    struct result *result = tabulator->result;
    if (tabulator->texts[scope] == 0)
        tabulator->texts[scope] =
            1 + profile_take_text(result->profile,
                                  scope ? scope_label(&result->tree, scope) : text_copy(""));
    return tabulator->texts[scope] - 1;
}

static uint64_t *add_row(struct tabulator *tabulator, struct table *table, uint32_t node)
{
    const struct result *result = tabulator->result;
    uint64_t *row = table_add(table, NULL);
    for (size_t m = 0; m < tabulator->metric_count; m++)
        row[table->width - tabulator->metric_count + m] =
            result->view.cells[tabulator->metrics[m] - result->metrics.items][node];
    return row;
}

static void add_pair(struct tabulator *tabulator, struct table *table, uint32_t node,
                     uint32_t call_site)
{
    uint64_t *row = add_row(tabulator, table, node);
    row[FIRST_SCOPE] = tabulator->order_indexes[tabulator->result->view.nodes.items[node].scope];
    row[SECOND_SCOPE] = tabulator->order_indexes[call_site];
}

/* A library's cost goes to the application's call, less what it calls back. */
static void add_library_call(struct tabulator *tabulator, uint32_t node)
{
    const struct result *result = tabulator->result;
    const struct view *view = &result->view;
    uint32_t caller = view_caller(view, &result->tree, node);
    bool is_own = result->focus.categories[view->nodes.items[node].scope] == CATEGORY_APPLICATION;
    bool has_own_caller =
        result->focus.categories[view->nodes.items[caller].scope] == CATEGORY_APPLICATION;
    uint32_t *entries = tabulator->library_entries;
    if (!is_own)
        entries[node] = has_own_caller && caller != 0 ? node : entries[caller];
    uint32_t entry = is_own ? entries[caller] : entries[node];
    if (entry == 0 || (!is_own && entry != node))
        return;
    uint64_t *row = add_row(tabulator, &tabulator->library_calls, node);
    row[FIRST_SCOPE] = tabulator->order_indexes[view->nodes.items[entry].scope];
    row[SECOND_SCOPE] =
        tabulator->order_indexes[view->nodes.items[view->nodes.items[entry].parent].scope];
    for (size_t m = 0; is_own && m < tabulator->metric_count; m++)
        row[PAIR_KEYS + m] = 0 - row[PAIR_KEYS + m];
}

static void visit(void *context, uint32_t node, bool entering)
{
    struct tabulator *tabulator = context;
    const struct result *result = tabulator->result;
    const struct view *view = &result->view;
    if (!view_is_function(view, &result->tree, node))
        return;
    uint32_t function = view->nodes.items[node].scope;
    if (!entering) {
        tabulator->depths[function]--;
        return;
    }
    uint32_t call_site = view->nodes.items[view->nodes.items[node].parent].scope;
    uint64_t caller = tabulator->ids[view_caller(view, &result->tree, node)];
    uint64_t *row = add_row(tabulator, &tabulator->contexts, node);
    row[0] = tabulator->ids[node] = tabulator->contexts.rows;
    row[1] = caller ? caller : NO_VALUE;
    row[2] = label_of(tabulator, function);
    row[3] = label_of(tabulator, call_site);

    add_library_call(tabulator, node);

    /* An activation within another of the same function is counted there already. */
    if (tabulator->depths[function]++ > 0)
        return;
    add_pair(tabulator, &tabulator->inclusive, node, 0);
    add_pair(tabulator, &tabulator->callers, node, call_site);
}

/* Sums the pairs, and adds them by falling cost, with labels and with the first few metrics. */
static void publish_pairs(struct tabulator *tabulator, struct table *pairs, struct table table,
                          size_t labels)
{
    table_sum_by_key(pairs, PAIR_KEYS);
    table_sort(pairs, order_by_largest(PAIR_KEYS, PAIR_KEYS));
    for (size_t i = 0; i < pairs->rows && table_row(pairs, i)[PAIR_KEYS] > 0; i++) {
        const uint64_t *pair = table_row(pairs, i);
        uint64_t *row = table_add(&table, NULL);
        for (size_t column = 0; column < table.width; column++)
            row[column] = column < labels
                              ? label_of(tabulator, tabulator->result->order[pair[column]])
                              : pair[PAIR_KEYS + column - labels];
    }
    table_free(pairs);
    profile_add_table(tabulator->result->profile, table);
}

/* Returns how many of them are key metrics. */
static size_t choose_metrics(struct tabulator *tabulator)
{
    const struct metrics *metrics = &tabulator->result->metrics;
    tabulator->metrics = allocate(metrics->count + MOST_KEY_METRICS, sizeof(struct metric *));
    size_t key_count = key_metrics(tabulator->result, tabulator->metrics);
    tabulator->metric_count = key_count;
    for (size_t m = 0; m < metrics->count; m++) {
        bool is_new = metrics->items[m].kind == METRIC_ADDITIVE;
        for (size_t k = 0; k < key_count; k++)
            is_new &= tabulator->metrics[k] != &metrics->items[m];
        if (is_new)
            tabulator->metrics[tabulator->metric_count++] = &metrics->items[m];
    }
    return key_count;
}

void result_add_call_tables(struct result *result, const void *settings)
{
    static const struct table_spec pairs = {"", "", "first second", 0};
    (void)settings;
    if (!result->view.has_contexts)
        return;
    size_t scopes = result->tree.scopes.count;
    struct tabulator tabulator = {
        .result = result,
        .order_indexes = allocate(scopes, sizeof(uint32_t)),
        .depths = allocate(scopes, sizeof(uint32_t)),
        .ids = allocate(result->view.nodes.count, sizeof(uint64_t)),
        .library_entries = allocate(result->view.nodes.count, sizeof(uint32_t)),
        .texts = allocate(scopes, sizeof(uint64_t)),
    };
    for (uint32_t nth = 0; nth < scopes; nth++)
        tabulator.order_indexes[result->order[nth]] = nth;
    size_t key_count = choose_metrics(&tabulator);
    const struct metric **metrics = tabulator.metrics;
    size_t count = tabulator.metric_count;
    tabulator.contexts = table_of_metrics(&call_tables[CONTEXTS], metrics, count);
    tabulator.inclusive = table_of_metrics(&pairs, metrics, count);
    tabulator.callers = table_of_metrics(&pairs, metrics, count);
    tabulator.library_calls = table_of_metrics(&pairs, metrics, count);
    view_walk(&result->view, visit, &tabulator);

    profile_add_table(result->profile, tabulator.contexts);
    publish_pairs(&tabulator, &tabulator.inclusive,
                  table_of_metrics(&call_tables[INCLUSIVE], metrics, count), 1);
    publish_pairs(&tabulator, &tabulator.callers,
                  table_of_metrics(&call_tables[CALLERS], metrics, count), 2);
    publish_pairs(&tabulator, &tabulator.library_calls,
                  table_of_metrics(&call_tables[LIBRARY_CALLS], metrics, key_count), 2);
    free(tabulator.metrics);
    free(tabulator.order_indexes);
    free(tabulator.depths);
    free(tabulator.ids);
    free(tabulator.library_entries);
    free(tabulator.texts);
}
