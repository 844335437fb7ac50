/* Tells the threads that do the application's work from those that only wait or help. */
#include "driver/steps.h"

/* A thread with less of the application's cost than the busiest has, divided by this, only passes
 * through the application's code, if that is also a small part of its own cost. */
enum { NEGLIGIBLE_BESIDE_BUSIEST = 1000, NEGLIGIBLE_BESIDE_OWN = 100 };

/* Without values per instruction, those per module stand in. */
static bool sum_thread_costs(const struct result *result, uint64_t *costs)
{
    const struct profile_table *table = profile_find(result->profile, "thread_sites");
    size_t keys = table ? THREAD_CHARGE_KEYS : THREAD_CHARGE_ADDRESS;
    table = table ? table : profile_find(result->profile, "module_sites");
    const struct metric *cost = result_cost(result);
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, table) {
        uint64_t module = row[THREAD_CHARGE_MODULE];
        if (row[THREAD_CHARGE_THREAD] >= result->threads.rows || module >= result->modules.count) {
            row_cursor_reject(&cursor);
            break;
        }
        uint32_t scope = keys == THREAD_CHARGE_KEYS
                             ? result_next_line(result, module, row[THREAD_CHARGE_ADDRESS], &hint)
                             : result->modules.items[module].scope;
        size_t category =
            scope == NO_INDEX ? CATEGORY_APPLICATION : result->focus.categories[scope];
        costs[row[THREAD_CHARGE_THREAD] * CATEGORY_COUNT + category] +=
            metric_weigh(&result->metrics, cost, row + keys);
    }
    return table != NULL;
}

static enum thread_role role_of(const uint64_t costs[CATEGORY_COUNT], uint64_t busiest)
{
    uint64_t total = 0;
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        total += costs[i];
    uint64_t own = costs[CATEGORY_APPLICATION];
    if (total == 0)
        return ROLE_IDLE;
    if (own > busiest / NEGLIGIBLE_BESIDE_BUSIEST || own > total / NEGLIGIBLE_BESIDE_OWN)
        return ROLE_WORKING;
    return costs[CATEGORY_OPENMP] > costs[CATEGORY_MPI] ? ROLE_WAITING : ROLE_HELPER;
}

static struct table create_role_table(const struct metric *cost)
{
    const struct table_spec *spec = &core_tables[CORE_THREAD_ROLES];
    char *declaration = text_copy(spec->columns);
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        declaration_add_column(&declaration, category_names[i], cost->decimals);
    struct table table = table_create(spec->name, spec->title, declaration);
    free(declaration);
    return table;
}

static void add_role_table(struct result *result, const uint64_t *costs)
{
    struct focus *focus = &result->focus;
    struct table table = create_role_table(result_cost(result));
    uint64_t busiest = 0;
    for (size_t i = 0; i < result->threads.rows; i++)
        busiest = max_u64(busiest, focus->thread_costs[i]);
    for (size_t i = 0; i < result->threads.rows; i++) {
        enum thread_role role = role_of(costs + i * CATEGORY_COUNT, busiest);
        uint64_t *row = table_add(&table, NULL);
        row[THREAD_PROCESS] = table_row(&result->threads, i)[THREAD_PROCESS];
        row[THREAD_NUMBER] = table_row(&result->threads, i)[THREAD_NUMBER];
        row[THREAD_KEYS] = role;
        for (size_t category = 0; category < CATEGORY_COUNT; category++)
            row[THREAD_KEYS + 1 + category] = costs[i * CATEGORY_COUNT + category];
        focus->role_counts[role]++;
        if (role != ROLE_WORKING)
            focus->thread_costs[i] = 0;
    }
    profile_add_table(result->profile, table);
}

void result_find_thread_roles(struct result *result)
{
    struct focus *focus = &result->focus;
    size_t threads = result->threads.rows;
    uint64_t *costs = allocate(threads, CATEGORY_COUNT * sizeof *costs);
    bool is_split = !focus->covers_all && sum_thread_costs(result, costs);
    focus->thread_costs = allocate(threads, sizeof *focus->thread_costs);
    for (size_t i = 0; i < threads; i++)
        focus->thread_costs[i] = is_split
                                     ? costs[i * CATEGORY_COUNT + CATEGORY_APPLICATION]
                                     : metric_weigh(&result->metrics, result_cost(result),
                                                    table_row(&result->threads, i) + THREAD_KEYS);
    if (is_split)
        add_role_table(result, costs);
    free(costs);
}
