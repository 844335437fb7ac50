/* A column of a metric's values, which may have fractions. */
#pragma once

#include "import/amount_sum.h"
#include "import/table/columns.h"

/* A cell can have two readings, until another of its column shows which is meant. */
enum amount_doubt {
    DOUBT_POINT,    /* "1.234" may be thousands */
    DOUBT_COMMA,    /* and so may "1,234" */
    DOUBT_EXPONENT, /* "1.2e+09" may be a count that has lost digits */
    DOUBT_COUNT
};

struct amount_column {
    const struct table_reader *reader;
    size_t column;
    struct amount_sum sum;
    struct error doubts[DOUBT_COUNT]; /* about the first such cell */
    bool is_resolved[DOUBT_COUNT];
};

/* Reads the current row's cell. An empty one is 0. */
void amount_column_read(struct amount_column *column, uint64_t cells[AMOUNT_CELLS]);

/* After the last row: refuses what has stayed in doubt. */
bool amount_column_settle(const struct amount_column *column);
