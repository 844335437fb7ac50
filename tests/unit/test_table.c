#include "suites.h"

#include "tables/table.h"

#include <string.h>

enum { ROWS = 10000 };

static struct table random_table(void)
{
    struct table table = table_create("t", "", "key:hex other count");
    uint64_t random = 7;
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t draw = test_random(&random);
        table_add(&table, (uint64_t[]){draw % 50 << 58, i, (draw >> 32) % 300});
    }
    return table;
}

static void top_rows_equal_a_full_sort(void)
{
    struct row_order order = order_by_largest(2, 2);
    struct table all = random_table();
    struct top_rows top = {table_create("t", "", all.declaration), order, 25, false};
    for (size_t row = 0; row < all.rows; row++)
        top_rows_offer(&top, table_row(&all, row));
    top_rows_trim(&top);
    table_sort(&all, order);

    size_t misplaced = 0;
    for (size_t row = 1; row < all.rows; row++)
        misplaced += compare_rows(order, table_row(&all, row - 1), table_row(&all, row)) >= 0;
    CU_ASSERT_EQUAL(misplaced, 0);
    CU_ASSERT_EQUAL(top.table.rows, 25);
    CU_ASSERT_EQUAL(memcmp(top.table.cells.items, all.cells.items, sizeof(uint64_t[25][3])), 0);
    table_free(&top.table);
    table_free(&all);
}

static void equal_keys_add_up(void)
{
    struct table table = random_table();
    table_sum_by_key(&table, 1);
    uint64_t sum = 0;
    for (size_t row = 0; row < table.rows; row++)
        sum += table_row(&table, row)[1];
    CU_ASSERT_EQUAL(table.rows, 50);
    CU_ASSERT_EQUAL(sum, ROWS * (ROWS - 1) / 2);
    table_free(&table);
}

static void bad_declarations_are_refused(void)
{
    static const char *const declarations[] = {"a:nothing", "a:code", "m:module s:symbol"};
    for (size_t i = 0; i < COUNT_OF(declarations); i++) {
        struct table table = table_create("t", "", declarations[i]);
        CU_ASSERT_EQUAL(table.width, 0);
        table_free(&table);
    }
}

CU_TestInfo table_tests[] = {
    TEST(top_rows_equal_a_full_sort),
    TEST(equal_keys_add_up),
    TEST(bad_declarations_are_refused),
    CU_TEST_INFO_NULL,
};
