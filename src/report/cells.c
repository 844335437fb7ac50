#include "report/cells.h"

#include "driver/labels.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { EXACT_DIGITS = 15 };

/* As "%.15g" from 1e-4 to 1e14, where that has no exponent and 128 bits hold the exact product. */
static struct short_text format_plain_real(double value)
{
    int exponent;
    wide_uint mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    unsigned shift = (unsigned)(DBL_MANT_DIG - exponent);
    unsigned decimals = 1;
    while (mantissa * POWERS_OF_TEN[decimals] >> shift < POWERS_OF_TEN[EXACT_DIGITS - 1])
        decimals++;
    wide_uint scaled = mantissa * POWERS_OF_TEN[decimals];
    wide_uint half = (wide_uint)1 << (shift - 1);
    wide_uint is_odd = scaled >> shift & 1;
    return format_fixed((uint64_t)((scaled + half - 1 + is_odd) >> shift), decimals, decimals);
}

static struct short_text format_real(double value, enum audience audience)
{
    struct short_text shown;
    if (audience == FOR_PEOPLE && value >= 1000 && value < 1e18)
        return format_count((uint64_t)llround(value));
    if (value >= 0 && value < 1e15 && value == floor(value))
        return format_integer((uint64_t)value);
    if (audience == FOR_PROGRAMS && value >= 1e-4 && value < 1e14)
        return format_plain_real(value);
    snprintf(shown.text, sizeof shown.text, "%.*g", audience == FOR_PEOPLE ? 4 : EXACT_DIGITS,
             value);
    return shown;
}

static struct short_text amount_text(uint64_t value, unsigned decimals, enum audience audience)
{
    return audience == FOR_PEOPLE ? format_amount(value, decimals)
                                  : format_fixed(value, decimals, decimals);
}

bool column_is_text(const struct column *column)
{
    return column->type >= COLUMN_LABEL;
}

static char *file_text(const struct result *result, uint64_t cell, enum audience audience)
{
    const char *path = profile_text(result->profile, cell);
    return audience == FOR_PEOPLE ? text_copy(path_base_name(path))
                                  : path_rules_rewrite(result->rules, path);
}

static char *module_text(const struct result *result, uint64_t module, enum audience audience)
{
    const char *path = module < result->modules.count ? result->modules.items[module].path : "";
    return text_copy(audience == FOR_PEOPLE ? path_base_name(path) : path);
}

struct short_text number_cell_text(const struct column *column, uint64_t cell,
                                   enum audience audience)
{
    struct short_text shown = {""};
    if (column->type == COLUMN_HEX)
        snprintf(shown.text, sizeof shown.text, "0x%" PRIx64, cell);
    if (column->type == COLUMN_HEX || cell == NO_VALUE)
        return shown;
    if (column->type == COLUMN_REAL)
        return format_real(cell_to_real(cell), audience);
    if (column->type == COLUMN_FIXED)
        return format_fixed(cell, (unsigned)column->extent, audience == FOR_PEOPLE ? 3 : 9);
    if (column->type == COLUMN_BYTES && audience == FOR_PEOPLE)
        return format_size(cell);
    return amount_text(cell, (unsigned)column->extent,
                       column->type == COLUMN_ID ? FOR_PROGRAMS : audience);
}

char *table_cell_text(const struct result *result, const struct table *schema, const uint64_t *row,
                      size_t column, enum audience audience)
{
    const struct column *kind = &schema->columns[column];
    uint64_t cell = row[column];
    if (cell == NO_VALUE && column_is_text(kind))
        return text_copy("");
    switch (kind->type) {
    case COLUMN_LABEL:
        return text_copy(cell < kind->labels.count ? kind->labels.items[cell] : "");
    case COLUMN_TEXT:
        return text_copy(profile_text(result->profile, cell));
    case COLUMN_FILE:
        return file_text(result, cell, audience);
    case COLUMN_MODULE:
        return module_text(result, cell, audience);
    case COLUMN_SYMBOL:
        return text_copy(result_symbols_at(result, row[column - 1], cell, kind->extent));
    case COLUMN_CODE:
        return scope_label(&result->tree, result_line_of(result, row[column - 1], cell));
    default:
        return text_copy(number_cell_text(kind, cell, audience).text);
    }
}

struct short_text metric_cell_text(const struct result *result, const struct metric *metric,
                                   uint64_t cell, enum audience audience)
{
    if (cell == NO_VALUE)
        return (struct short_text){""};
    if (metric->type == VALUE_REAL)
        return format_real(cell_to_real(cell), audience);
    return metric->type == VALUE_THREAD ? result_thread_name(result, cell)
                                        : amount_text(cell, metric->decimals, audience);
}

void piece_add_cell(struct piece *piece, const struct result *result, const struct metric *metric,
                    uint64_t cell)
{
    if (metric->type == VALUE_COUNT && cell != NO_VALUE) {
        piece_add_amount(piece, ",", cell, metric->decimals);
        return;
    }
    piece_add(piece, ",");
    piece_add(piece, metric_cell_text(result, metric, cell, FOR_PROGRAMS).text);
}
