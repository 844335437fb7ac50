#include "driver/focus.h"

#include "driver/labels.h"
#include "driver/steps.h"

#include <string.h>

static void assign_categories(struct result *result, const struct metric_request *request)
{
    struct classifier classifier = classifier_create(&request->categories);
    size_t scopes = result->tree.scopes.count;
    uint8_t *categories = result->focus.categories = allocate(scopes, sizeof *categories);
    for (size_t i = 1; i < scopes; i++) {
        const struct scope *scope = &result->tree.scopes.items[i];
        enum category category = categories[scope->parent];
        if (scope->kind == SCOPE_MODULE)
            category = classify_module(&classifier, scope->name);
        else if (scope->kind == SCOPE_FUNCTION)
            category = classify_function(&classifier, scope->name, category);
        categories[i] = (uint8_t)category;
    }
    classifier_free(&classifier);
}

static void sum_by_category(const struct result *result, const struct metric *metric,
                            uint64_t sums[CATEGORY_COUNT])
{
    memset(sums, 0, CATEGORY_COUNT * sizeof *sums);
    for (size_t i = 0; i < result->tree.scopes.count; i++)
        if (result->tree.scopes.items[i].kind == SCOPE_LINE)
            sums[result->focus.categories[i]] += metric->cells[i];
}

uint64_t total_in_focus(const struct result *result, const struct metric *metric)
{
    uint64_t sums[CATEGORY_COUNT];
    sum_by_category(result, metric, sums);
    return result->focus.covers_all ? metric->cells[0] : sums[CATEGORY_APPLICATION];
}

struct u32_array rank_in_focus(const struct result *result, enum scope_kind kind,
                               const uint64_t *cells)
{
    struct u32_array ranked = rank_scopes(result, kind, cells, VALUE_COUNT);
    size_t kept = 0;
    for (size_t i = 0; i < ranked.count; i++)
        if (is_in_focus(result, ranked.items[i]))
            ranked.items[kept++] = ranked.items[i];
    ranked.count = kept;
    return ranked;
}

static void add_category_table(struct result *result)
{
    const struct metric *shown[MOST_KEY_METRICS];
    size_t count = key_metrics(result, shown);
    struct table table = table_of_metrics(&core_tables[CORE_CATEGORIES], shown, count);
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        table_add(&table, NULL)[0] =
            profile_take_text(result->profile, text_copy(category_names[i]));
    for (size_t m = 0; m < count; m++) {
        uint64_t sums[CATEGORY_COUNT];
        sum_by_category(result, shown[m], sums);
        for (size_t i = 0; i < CATEGORY_COUNT; i++)
            table_row(&table, i)[1 + m] = sums[i];
    }
    profile_add_table(result->profile, table);
}

void result_add_focus(struct result *result, const struct metric_request *request)
{
    struct focus *focus = &result->focus;
    const struct metric *cost = result_cost(result);
    assign_categories(result, request);
    if (cost->kind == METRIC_ADDITIVE)
        sum_by_category(result, cost, focus->costs);
    uint64_t own = focus->costs[CATEGORY_APPLICATION];
    focus->covers_all = own == 0 || own == cost->cells[0];
    result_find_thread_roles(result);
    if (!focus->covers_all)
        add_category_table(result);
}
