#include "suites.h"

#include "driver/formula.h"
#include "report/cells.h"

#include <math.h>

static double evaluate(const char *text)
{
    static const double metrics[] = {6, 0};
    struct formula formula = {0};
    struct error error = {0};
    double stack[32];
    double value =
        formula_parse(text, &formula, &error) ? formula_evaluate(&formula, metrics, stack) : -999;
    formula_free(&formula);
    return value;
}

static void operators_bind_as_in_mathematics(void)
{
    CU_ASSERT_EQUAL(evaluate("1 + 2 * 3"), 7);
    CU_ASSERT_EQUAL(evaluate("8 - 3 - 1"), 4);
    CU_ASSERT_EQUAL(evaluate("$0 / 3 / 2"), 1);
    CU_ASSERT_EQUAL(evaluate("-2^2"), -4);
    CU_ASSERT_EQUAL(evaluate("2^3**2"), 512);
    CU_ASSERT_EQUAL(evaluate("(1 + .5e1) * 2 ^ -1"), 3);
}

static void functions_take_many_arguments(void)
{
    CU_ASSERT_EQUAL(evaluate("min(3, $0, 2) + max(1, $0)"), 8);
    CU_ASSERT_EQUAL(evaluate("mean(1, 2, $0)"), 3);
    CU_ASSERT_EQUAL(evaluate("sdev(2, 4, 4, 4, 5, 5, 7, 9)"), 2);
    CU_ASSERT_EQUAL(evaluate("sqrt(pow(3, 2) + 16)"), 5);
}

static void undefined_results_are_empty(void)
{
    CU_ASSERT(isnan(evaluate("$0 / $1")));
    CU_ASSERT(isnan(evaluate("max(1, $0 / $1)")));
    CU_ASSERT(isnan(evaluate("sqrt(-1)")));
    CU_ASSERT(isnan(evaluate("10 ^ 999")));
}

static char *complaint(const char *text)
{
    struct formula formula = {0};
    struct error error = {0};
    formula_parse(text, &formula, &error);
    formula_free(&formula);
    return text_copy(error.message);
}

static void errors_give_the_column(void)
{
    ASSERT_TEXT(complaint("loads +"), "column 8: expected a number, a metric or \"(\"");
    ASSERT_TEXT(complaint("(1 + 2"), "column 7: expected \")\"");
    ASSERT_TEXT(complaint("a b"), "column 3: expected an operator or the end");
    ASSERT_TEXT(complaint("pow(2)"), "column 6: expected a comma and another argument");
}

static void assert_written_as_by_printf(double value)
{
    struct short_text expected;
    snprintf(expected.text, sizeof expected.text, "%.15g", value);
    const struct column column = {.type = COLUMN_REAL};
    struct short_text shown = number_cell_text(&column, cell_from_real(value), FOR_PROGRAMS);
    CU_ASSERT_STRING_EQUAL(shown.text, expected.text);
}

static void results_have_the_digits_of_printf(void)
{
    for (int exponent = -6; exponent <= 16; exponent++) {
        double power = pow(10, exponent);
        assert_written_as_by_printf(nextafter(power, 0));
        assert_written_as_by_printf(nextafter(power, INFINITY));
        for (int divisor = 1; divisor < 100; divisor++)
            assert_written_as_by_printf(power / divisor);
    }
    /* Exactly half way, so the last digit becomes even. */
    assert_written_as_by_printf(12345678901234.25);
    assert_written_as_by_printf(12345678901234.75);
}

CU_TestInfo formula_tests[] = {
    TEST(operators_bind_as_in_mathematics),  TEST(functions_take_many_arguments),
    TEST(undefined_results_are_empty),       TEST(errors_give_the_column),
    TEST(results_have_the_digits_of_printf), CU_TEST_INFO_NULL,
};
