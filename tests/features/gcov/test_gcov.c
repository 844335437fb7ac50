#include "features/gcov/files/merge.h"
#include "suites.h"

#include <string.h>

/* One function with one value site, whose values are `first` and the 19 after it. */
static struct gcov_counters make_run(uint64_t first)
{
    struct gcov_counters run = gcov_counters_create();
    run.header.major = 12;
    run.runs = 1;
    struct counted_function function = {.kinds =
                                            1U << COUNTER_TOP_VALUES | 1U << COUNTER_FIRST_CALL};
    function.count[COUNTER_TOP_VALUES] = VALUE_SITE_WIDTH;
    function.first[COUNTER_FIRST_CALL] = VALUE_SITE_WIDTH;
    function.count[COUNTER_FIRST_CALL] = 1;
    ARRAY_PUSH(&run.functions, function);
    ARRAY_PUSH(&run.counters, 20);
    ARRAY_PUSH(&run.counters, 0);
    ARRAY_PUSH(&run.counters, first);
    for (uint64_t value = first; value < first + 20; value++)
        table_add(&run.values.table, (uint64_t[]){0, COUNTER_TOP_VALUES, 0, value, 1});
    return run;
}

static struct buffer merge_in_order(const uint64_t firsts[3], struct gcov_counters *sum)
{
    *sum = gcov_counters_create();
    for (size_t i = 0; i < 3; i++) {
        struct gcov_counters run = make_run(firsts[i]);
        CU_ASSERT_EQUAL(gcov_merge(sum, &run, 1), MERGED);
        gcov_counters_free(&run);
    }
    struct buffer file = {0};
    gcov_counters_write(sum, &(struct arc_histogram){0}, &file);
    return file;
}

static void merging_does_not_depend_on_the_order(void)
{
    struct gcov_counters sums[2];
    struct buffer forward = merge_in_order((uint64_t[]){0, 15, 30}, &sums[0]);
    struct buffer backward = merge_in_order((uint64_t[]){30, 0, 15}, &sums[1]);
    CU_ASSERT(forward.count == backward.count &&
              memcmp(forward.items, backward.items, forward.count) == 0);
    CU_ASSERT_EQUAL(sums[0].values.table.rows, 50);
    CU_ASSERT_EQUAL(sums[0].counters.items[VALUE_SITE_WIDTH], 15);
    gcov_counters_free(&sums[0]);
    gcov_counters_free(&sums[1]);
    free(forward.items);
    free(backward.items);
}

static void gcc_9_gets_the_leading_value_and_its_lead(void)
{
    struct gcov_counters run = make_run(7);
    run.header = (struct gcov_header){.version = 0x4139352a, .stamp = 1, .major = 9};
    run.counters.items[VALUE_SITE_TOTAL] = 50;
    table_add(&run.values.table, (uint64_t[]){0, COUNTER_TOP_VALUES, 0, 12, 30});
    struct buffer file = {0};
    gcov_counters_write(&run, &(struct arc_histogram){0}, &file);

    CU_ASSERT_FATAL(gcov_counters_read(&run, file.items, file.count, &(struct error){0}));
    CU_ASSERT_EQUAL_FATAL(run.values.table.rows, 1);
    CU_ASSERT_EQUAL(table_row(&run.values.table, 0)[VALUE_VALUE], 12);
    CU_ASSERT_EQUAL(table_row(&run.values.table, 0)[VALUE_TIMES], 31 - 19);
    CU_ASSERT_EQUAL(run.counters.items[VALUE_SITE_TOTAL], 50);
    gcov_counters_free(&run);
    free(file.items);
}

CU_TestInfo gcov_tests[] = {
    TEST(merging_does_not_depend_on_the_order),
    TEST(gcc_9_gets_the_leading_value_and_its_lead),
    CU_TEST_INFO_NULL,
};
