/* What a measured metric is, beside its values. */
#ifndef HPCMEM_TABLES_METRIC_SPEC_H
#define HPCMEM_TABLES_METRIC_SPEC_H

#include "base/array.h"

#include <stdbool.h>

/* The scopes that have a value. */
enum metric_holder {
    HELD_BY_ALL, /* additive: a scope includes what is nested in it */
    HELD_BY_FUNCTIONS,
    HELD_BY_LOOPS,
    HELD_BY_PHASES,
};

struct metric_spec {
    const char *name;
    const char *group; /* the metrics that one tool records together */
    enum metric_holder holder;
    bool has_own_totals; /* that need not be the sum over the threads */
};

struct metric_specs {
    ARRAY_FIELDS(struct metric_spec);
};

#define TRACE_GROUP "trace"
#define GC_GROUP "JVM"

/* The columns of the table "measures". */
enum { MEASURE_NAME, MEASURE_GROUP, MEASURE_HOLDER, MEASURE_WIDTH };

#endif
