/* A column of a metric's values, which may have fractions. */
#pragma once

#include "import/amount_sum.h"
#include "import/table/columns.h"

enum decimal_mark { MARK_POINT, MARK_COMMA, DECIMAL_MARK_COUNT };

/* "1,234" and "1.234" can be thousands too. Other cells of the column may show that they are not.
 */
struct amount_column {
    const struct table_reader *reader;
    size_t column;
    struct amount_sum sum;
    bool is_decimal[DECIMAL_MARK_COUNT];
    struct error doubts[DECIMAL_MARK_COUNT]; /* about the first such cell */
};

/* Reads the current row's cell. An empty one is 0. */
void amount_column_read(struct amount_column *column, uint64_t cells[AMOUNT_CELLS]);

/* After the last row: refuses what has stayed in doubt. */
bool amount_column_settle(const struct amount_column *column);
