/* The metrics that units of costs name. Units with equal names share a metric. */
#pragma once

#include "ledger/ledger.h"

/* How one metric of a unit goes into the ledger. */
struct cost_column {
    size_t metric;
    uint64_t factor; /* at most one of these is not 1 */
    uint64_t divisor;
};

struct cost_columns {
    ARRAY_FIELDS(struct cost_column);
};

/* Refuses a metric whose sum might not fit into 64 bits. */
bool cost_metrics_check(const struct catalog *catalog, const void *settings, struct error *error);

void cost_metrics_declare(struct ledger *ledger, const void *settings);

/* Replaces the columns with those of a unit whose label has this text. */
void cost_columns_find(struct cost_columns *columns, const struct ledger *ledger, const char *text);

static inline uint64_t cost_column_scale(const struct cost_column *column, uint64_t value)
{
    if (LIKELY(column->divisor == 1))
        return value * column->factor;
    return value / column->divisor + (2 * (value % column->divisor) >= column->divisor);
}
