/* A function's metrics, each summed over its lines and loops, without a visit to those. Unless a
 * count is negative or a loop lies within one line, each is a weighted sum of the flow's values. */
#pragma once

#include "features/gcov/files/layout.h"

/* Offsets from the first of them. With weights, the same again follow. */
enum coverage_metric {
    COVERAGE_EXECUTIONS,
    COVERAGE_CALLS,
    COVERAGE_BRANCHES,
    COVERAGE_ENTRIES,
    COVERAGE_LOOP_ENTRIES,
    COVERAGE_ITERATIONS,
    COVERAGE_METRIC_COUNT
};

struct weighted_value {
    uint32_t value; /* of the flow plan */
    uint32_t weight;
};

struct linear_function {
    bool has_cycles;
    uint64_t largest_value; /* with which no sum can wrap */
    uint32_t counters;
    uint32_t step_count;
    size_t first_step;
    size_t first_term;
    uint32_t term_counts[COVERAGE_METRIC_COUNT];
};

/* Of one object file. Every set goes through all of this, so it lies together and in order. */
struct linear_totals {
    ARRAY(struct linear_function) functions;
    ARRAY(struct flow_step) steps;
    ARRAY(struct weighted_value) terms;
};

void linear_totals_add(struct linear_totals *totals, const struct function_layout *layout,
                       const struct gcov_function *function);
void linear_totals_free(struct linear_totals *totals);

/* Adds a function's metrics to `sums`. False if these counters must be taken line by line. */
bool linear_totals_sum(const struct linear_totals *totals, size_t function,
                       const uint64_t *counters, struct u64_array *scratch,
                       uint64_t sums[COVERAGE_METRIC_COUNT]);
