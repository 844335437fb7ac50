#include "import/table/amounts.h"

#include <stdio.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* "12.5", "12,5", ".5" or "1.25e-03". */
struct fraction {
    long double value;
    enum decimal_mark mark;
    bool may_be_thousands;
};

/* A number whose exponent leaves no decimals is none: it is a count, and may have been rounded. */
static bool parse_fraction(const char *text, struct fraction *fraction)
{
    enum { GROUP = 3, LONGEST = 64 };
    size_t whole = strspn(text, DIGITS);
    bool has_mark = text[whole] == '.' || text[whole] == ',';
    size_t decimals = has_mark ? strspn(text + whole + 1, DIGITS) : 0;
    const char *rest = text + whole + has_mark + decimals;
    bool has_exponent = *rest == 'e' || *rest == 'E';
    long exponent = has_exponent ? strtol(rest + 1, NULL, 10) : 0;
    if (whole + decimals == 0 || strlen(text) >= LONGEST || (*rest && !has_exponent) ||
        exponent >= (long)decimals)
        return false;

    char plain[LONGEST];
    snprintf(plain, sizeof plain, "%s", text);
    if (has_mark)
        plain[whole] = '.';
    char *end;
    *fraction = (struct fraction){
        .value = strtold(plain, &end),
        .mark = text[whole] == ',' ? MARK_COMMA : MARK_POINT,
        .may_be_thousands =
            decimals == GROUP && !has_exponent && whole > 0 && whole <= GROUP && text[0] != '0',
    };
    return !*end;
}

static void weigh_mark(struct amount_column *column, struct fraction fraction)
{
    const struct table_reader *reader = column->reader;
    if (!fraction.may_be_thousands ||
        (fraction.mark == MARK_POINT && reader->table->has_decimal_points)) {
        column->is_decimal[fraction.mark] = true;
    } else if (!error_is_set(&column->doubts[fraction.mark])) {
        struct table_reader doubting = *reader;
        doubting.error = &column->doubts[fraction.mark];
        table_reject(&doubting, column->column,
                     "that can be thousands or a fraction; write no separators, and not exactly "
                     "three decimals");
    }
}

void amount_column_read(struct amount_column *column, uint64_t cells[AMOUNT_CELLS])
{
    const struct table_reader *reader = column->reader;
    const char *text = reader->cells[column->column].text;
    uint64_t whole;
    struct fraction fraction;
    bool fits;
    if (text && !table_parse_number(text, &whole) && parse_fraction(text, &fraction)) {
        weigh_mark(column, fraction);
        fits = amount_sum_add_real(&column->sum, fraction.value, cells);
    } else {
        fits =
            amount_sum_add_whole(&column->sum, table_number(reader, column->column, true), cells);
    }
    if (!fits)
        table_reject(reader, column->column, "its sum reaches 2^63, so use a larger unit");
}

bool amount_column_settle(const struct amount_column *column)
{
    const struct table_reader *reader = column->reader;
    for (enum decimal_mark mark = 0; mark < DECIMAL_MARK_COUNT; mark++)
        if (error_is_set(&column->doubts[mark]) && !column->is_decimal[mark])
            return FAIL(reader->error, "%s", column->doubts[mark].message);
    return amount_sum_check(&column->sum, reader->path, reader->table->names.items[column->column],
                            reader->error);
}
