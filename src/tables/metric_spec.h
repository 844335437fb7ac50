/* What a metric is, beside its values. */
#pragma once

#include "base/array.h"

/* The scopes that have a value. */
enum metric_holder {
    HELD_BY_ALL, /* additive: a scope includes what is nested in it */
    HELD_BY_FUNCTIONS,
    HELD_BY_LOOPS,
    HELD_BY_PHASES,
};

enum metric_role {
    NO_ROLE,
    ROLE_COST,      /* lists are ordered by it, unless the user chooses another */
    ROLE_MISSES,    /* short lists show it beside the cost, and `diff` orders by the first */
    ROLE_AUXILIARY, /* it is the cost only if there is no other metric */
};

struct metric_spec {
    const char *name;
    const char *formula; /* of metrics that the scan declared before; NULL if it is measured */
    const char *group;   /* the metrics that one tool records together; NULL for a trace's */
    enum metric_holder holder;
    enum metric_role role;
    unsigned decimals;   /* its values are in units of ten to the minus this */
    bool has_own_totals; /* that need not be the sum over the threads */
};

struct metric_specs {
    ARRAY_FIELDS(struct metric_spec);
};

#define TRACE_GROUP "trace"

/* It is the cost where there is no time. */
#define MODELLED_COST_METRIC "modelled_cycles"
