/* Tells the threads that do the application's work from those that only wait or help. */
#include "driver/focus.h"

/* A thread with less of the application's cost than the busiest has, divided by this, only passes
 * through the application's code, if that is also a small part of its own cost. */
enum { NEGLIGIBLE_BESIDE_BUSIEST = 1000, NEGLIGIBLE_BESIDE_OWN = 100 };

/* Without values per instruction, those per module stand in. */
static bool sum_thread_costs(const struct profile *profile, uint64_t *costs, struct error *error)
{
    const struct reduced_table *table = reduced_find(profile->reduced, "thread_sites");
    size_t keys = table ? THREAD_SITE_KEYS : THREAD_SITE_ADDRESS;
    table = table ? table : reduced_find(profile->reduced, "module_sites");
    const struct metric *cost = profile_cost(profile);
    struct row_cursor cursor = row_cursor_open(profile->reduced, table, error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));) {
        uint64_t module = row[THREAD_SITE_MODULE];
        if (row[THREAD_SITE_THREAD] >= profile->threads.rows || module >= profile->modules.count) {
            row_cursor_reject(&cursor);
            break;
        }
        uint32_t scope = keys == THREAD_SITE_KEYS
                             ? profile_line_of(profile, module, row[THREAD_SITE_ADDRESS])
                             : profile->modules.items[module].scope;
        size_t category =
            scope == NO_INDEX ? CATEGORY_APPLICATION : profile->focus.categories[scope];
        costs[row[THREAD_SITE_THREAD] * CATEGORY_COUNT + category] +=
            metric_weigh(&profile->metrics, cost, row + keys);
    }
    row_cursor_close(&cursor);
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

static void add_role_table(struct profile *profile, const uint64_t *costs)
{
    struct focus *focus = &profile->focus;
    struct table table = table_create(
        "thread_roles", "Threads by role, with their cost by kind of code",
        "process:id thread:id role:label=application|waiting|helper|idle application MPI OpenMP "
        "loader system");
    uint64_t busiest = 0;
    for (size_t i = 0; i < profile->threads.rows; i++)
        busiest = max_u64(busiest, focus->thread_costs[i]);
    for (size_t i = 0; i < profile->threads.rows; i++) {
        enum thread_role role = role_of(costs + i * CATEGORY_COUNT, busiest);
        uint64_t *row = table_add(&table, NULL);
        row[THREAD_PROCESS] = table_row(&profile->threads, i)[THREAD_PROCESS];
        row[THREAD_NUMBER] = table_row(&profile->threads, i)[THREAD_NUMBER];
        row[THREAD_KEYS] = role;
        for (size_t category = 0; category < CATEGORY_COUNT; category++)
            row[THREAD_KEYS + 1 + category] = costs[i * CATEGORY_COUNT + category];
        focus->role_counts[role]++;
        if (role != ROLE_WORKING)
            focus->thread_costs[i] = 0;
    }
    reduced_add_table(profile->reduced, table);
}

void profile_find_thread_roles(struct profile *profile, struct error *error)
{
    struct focus *focus = &profile->focus;
    size_t threads = profile->threads.rows;
    uint64_t *costs = allocate(threads, CATEGORY_COUNT * sizeof *costs);
    bool is_split = !focus->covers_all && sum_thread_costs(profile, costs, error);
    focus->thread_costs = allocate(threads, sizeof *focus->thread_costs);
    for (size_t i = 0; i < threads; i++)
        focus->thread_costs[i] = is_split
                                     ? costs[i * CATEGORY_COUNT + CATEGORY_APPLICATION]
                                     : metric_weigh(&profile->metrics, profile_cost(profile),
                                                    table_row(&profile->threads, i) + THREAD_KEYS);
    if (is_split)
        add_role_table(profile, costs);
    free(costs);
}
