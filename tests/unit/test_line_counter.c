#include "suites.h"

#include "analysis/line_counter.h"

struct comparison {
    struct pair_map expected;
    size_t visited;
    size_t wrong;
};

static void compare_line(void *context, uint64_t space, uint64_t line, uint64_t count)
{
    struct comparison *comparison = context;
    comparison->visited++;
    comparison->wrong += pair_map_get(&comparison->expected, space, line) != count;
}

static void check_and_free(struct line_counter *counter, struct comparison *comparison)
{
    line_counter_reduce(counter, &TEAM_OF_ONE, compare_line, comparison);
    CU_ASSERT_EQUAL(comparison->visited, comparison->expected.count);
    CU_ASSERT_EQUAL(comparison->wrong, 0);
    pair_map_free(&comparison->expected);
    line_counter_free(counter);
}

static void scattered_lines_stay_exact_and_compact(void)
{
    enum { ACCESSES = 2000000, SCATTERED_PAGES = 400000 };
    struct line_counter counter = line_counter_create();
    struct comparison comparison = {0};
    uint64_t random = 1;
    size_t most_pages = 0;
    for (uint64_t i = 0; i < ACCESSES; i++) {
        uint64_t space = i / (ACCESSES / 2);
        uint64_t draw = test_random(&random);
        uint64_t line = i % 2 ? draw % SCATTERED_PAGES * PAGE_LINES : draw % 5000;
        page_table_select(counter.dense, space);
        line_counter_count(&counter, line, 1);
        ++*pair_map_slot(&comparison.expected, space, line);
        most_pages = max_u64(most_pages, counter.dense->pages.count);
        line_counter_compact(&counter);
    }
    CU_ASSERT(most_pages < SCATTERED_PAGES / 20);
    check_and_free(&counter, &comparison);
}

static void counts_pass_32_bits(void)
{
    struct line_counter counter = line_counter_create();
    struct comparison comparison = {0};
    for (unsigned i = 0; i < 256; i++)
        line_counter_count(&counter, UINT64_MAX, 1 << 24);
    line_counter_add(&counter, 0, UINT64_MAX, UINT64_C(1) << 40);
    *pair_map_slot(&comparison.expected, 0, UINT64_MAX) = (UINT64_C(1) << 40) + (UINT64_C(1) << 32);
    check_and_free(&counter, &comparison);
}

CU_TestInfo line_counter_tests[] = {
    TEST(scattered_lines_stay_exact_and_compact),
    TEST(counts_pass_32_bits),
    CU_TEST_INFO_NULL,
};
