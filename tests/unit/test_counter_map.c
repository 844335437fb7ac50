#include "suites.h"

#include "counters/counter_map.h"

static void check_cell(void *context, struct counter counter)
{
    uint64_t *expected = pair_map_slot(context, counter.space, counter.index);
    CU_ASSERT_EQUAL(*expected, counter.value);
    *expected = NO_VALUE;
}

/* Sweeps, scattered cells, hot cells and the top of the range, in three spaces. */
static uint64_t draw_index(uint64_t step)
{
    uint64_t random = hash_pair(1, step);
    switch (step / 1000 % 4) {
    case 0:
        return step;
    case 1:
        return random >> 20;
    case 2:
        return hash_pair(2, step / 40) >> 20;
    default:
        return UINT64_MAX - random % 5000;
    }
}

static void agree_with_a_plain_map(enum counter_rule rule, uint64_t steps_between_hand_overs)
{
    struct counter_maps maps = {0};
    struct counter_map *map = counter_maps_add(&maps, rule);
    struct pair_map expected = {0};
    for (uint64_t step = 1; step < 1500000; step++) {
        uint64_t space = step / 70000 % 3;
        uint64_t value = UINT64_C(1) << step % (rule == COUNTERS_OR ? 63 : 30);
        uint64_t *known = pair_map_slot(&expected, space, draw_index(step));
        *known = counter_combine(rule, *known, value);
        page_table_select(map->dense, space);
        counter_map_put(map, draw_index(step), value);
        counter_map_tidy(map);
        if (step % steps_between_hand_overs == 0)
            counter_map_hand_over(map, &TEAM_OF_ONE);
    }
    CU_ASSERT(map->dense->pages.count < 12000);

    counter_map_reduce(map, &TEAM_OF_ONE, check_cell, &expected);
    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(&expected, &cursor));)
        CU_ASSERT_EQUAL(entry->value, NO_VALUE);
    pair_map_free(&expected);
    counter_maps_free(&maps);
}

static void sums_are_exact(void)
{
    agree_with_a_plain_map(COUNTERS_ADD, NO_VALUE);
}

static void bits_are_exact_across_hand_overs(void)
{
    agree_with_a_plain_map(COUNTERS_OR, 400000);
}

static void scattered_cells_take_a_few_bytes(void)
{
    enum { CELLS = 500000 };
    struct packed_counters *counters = packed_counters_create(COUNTERS_ADD);
    for (uint64_t i = 0; i < CELLS; i++)
        packed_counters_put(counters, (struct counter){0, i * 64, 1});
    uint64_t whole = packed_counters_settle(counters);
    CU_ASSERT(whole < 3 * CELLS);

    packed_counters_thin(counters);
    uint64_t estimate = 2 * packed_counters_settle(counters);
    CU_ASSERT(estimate > whole * 9 / 10 && estimate < whole * 11 / 10);
    packed_counters_destroy(counters);
}

static void a_table_used_at_random_becomes_dense(void)
{
    enum { PAGES = 10000 };
    struct counter_maps maps = {0};
    struct counter_map *map = counter_maps_add(&maps, COUNTERS_ADD);
    for (uint64_t i = 0; i < PAGES * PAGE_COUNTERS; i++) {
        counter_map_put(map, hash_pair(3, i) % (PAGES * PAGE_COUNTERS), 1);
        counter_map_tidy(map);
    }
    CU_ASSERT(map->dense->pages.count > PAGES * 9 / 10);
    counter_maps_free(&maps);
}

CU_TestInfo counter_map_tests[] = {
    TEST(sums_are_exact),
    TEST(bits_are_exact_across_hand_overs),
    TEST(scattered_cells_take_a_few_bytes),
    TEST(a_table_used_at_random_becomes_dense),
    CU_TEST_INFO_NULL,
};
