#include "import/table/amounts.h"

#include <stdio.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* "12.5", "12,5", ".5" or "1.25e-03". */
struct fraction {
    long double value;
    enum amount_doubt doubt; /* that it raises, or else resolves */
    bool is_doubtful;
};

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
        (decimals == 0 && !has_exponent))
        return false;

    char plain[LONGEST];
    snprintf(plain, sizeof plain, "%s", text);
    if (has_mark)
        plain[whole] = '.';
    char *end;
    *fraction = (struct fraction){
        .value = strtold(plain, &end),
        .doubt = text[whole] == ',' ? DOUBT_COMMA : DOUBT_POINT,
        .is_doubtful =
            decimals == GROUP && !has_exponent && whole > 0 && whole <= GROUP && text[0] != '0',
    };
    if (exponent >= (long)decimals)
        *fraction = (struct fraction){fraction->value, DOUBT_EXPONENT, true};
    return !*end;
}

static void weigh(struct amount_column *column, struct fraction fraction)
{
    const struct table_reader *reader = column->reader;
    column->is_resolved[DOUBT_EXPONENT] |= fraction.doubt != DOUBT_EXPONENT;
    if (!fraction.is_doubtful ||
        (fraction.doubt == DOUBT_POINT && reader->table->has_decimal_points)) {
        column->is_resolved[fraction.doubt] = true;
        return;
    }
    struct table_reader doubting = *reader;
    doubting.error = &column->doubts[fraction.doubt];
    table_reject(&doubting, column->column,
                 fraction.doubt == DOUBT_EXPONENT ? ROUNDED_REMEDY
                                                  : "that can be thousands or a fraction; write no "
                                                    "separators, and not exactly three decimals");
}

void amount_column_read(struct amount_column *column, uint64_t cells[AMOUNT_CELLS])
{
    const struct table_reader *reader = column->reader;
    const char *text = reader->cells[column->column].text;
    uint64_t whole;
    struct fraction fraction;
    bool fits;
    if (text && !table_parse_number(text, &whole) && parse_fraction(text, &fraction)) {
        weigh(column, fraction);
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
    for (enum amount_doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
        if (error_is_set(&column->doubts[doubt]) && !column->is_resolved[doubt])
            return FAIL(reader->error, "%s", column->doubts[doubt].message);
    return amount_sum_check(&column->sum, reader->path, reader->table->names.items[column->column],
                            reader->error);
}
