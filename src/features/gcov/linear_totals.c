#include "features/gcov/linear_totals.h"

/* How often a value occurs in each metric. */
struct weights {
    uint32_t of[COVERAGE_METRIC_COUNT];
};

static void weigh(struct weights *weights, const struct function_layout *layout,
                  struct term_range range, enum coverage_metric metric)
{
    for (uint32_t i = 0; i < range.count; i++)
        weights[layout->plan.value_of[layout->terms.items[range.first + i]]].of[metric]++;
}

void linear_totals_add(struct linear_totals *totals, const struct function_layout *layout,
                       const struct gcov_function *function)
{
    struct linear_function added = {
        .largest_value = INT64_MAX / max_u64(layout->terms.count, 1),
        .counters = layout->plan.counters,
        .step_count = (uint32_t)layout->plan.steps.count,
        .first_step = totals->steps.count,
        .first_term = totals->terms.count,
    };
    ARRAY_RESERVE(&totals->steps, added.first_step + added.step_count);
    for (size_t i = 0; i < added.step_count; i++)
        totals->steps.items[totals->steps.count++] = layout->plan.steps.items[i];

    size_t values = flow_value_count(&layout->plan);
    struct weights *weights = allocate(values, sizeof *weights);
    uint32_t entries = layout->plan.value_of[flow_block_index(function, GCOV_ENTRY_BLOCK)];
    weights[entries].of[COVERAGE_ENTRIES] = layout->is_reported;
    for (size_t i = 0; i < layout->loops.count; i++) {
        weigh(weights, layout, layout->loops.items[i].entries, COVERAGE_LOOP_ENTRIES);
        weigh(weights, layout, layout->loops.items[i].iterations, COVERAGE_ITERATIONS);
    }
    for (size_t i = 0; i < layout->lines.count; i++) {
        const struct line_layout *line = &layout->lines.items[i];
        weigh(weights, layout, line->arrivals, COVERAGE_EXECUTIONS);
        weigh(weights, layout, line->calls, COVERAGE_CALLS);
        weigh(weights, layout, line->branches, COVERAGE_BRANCHES);
        added.has_cycles |= line->inner.count > 0;
    }

    for (size_t metric = 0; metric < COVERAGE_METRIC_COUNT; metric++) {
        size_t first = totals->terms.count;
        for (uint32_t value = 0; value < values; value++)
            if (weights[value].of[metric] > 0)
                ARRAY_PUSH(&totals->terms,
                           ((struct weighted_value){value, weights[value].of[metric]}));
        added.term_counts[metric] = (uint32_t)(totals->terms.count - first);
    }
    ARRAY_PUSH(&totals->functions, added);
    free(weights);
}

void linear_totals_free(struct linear_totals *totals)
{
    free(totals->functions.items);
    free(totals->steps.items);
    free(totals->terms.items);
}

bool linear_totals_sum(const struct linear_totals *totals, size_t function,
                       const uint64_t *counters, struct u64_array *scratch,
                       uint64_t sums[COVERAGE_METRIC_COUNT])
{
    const struct linear_function *own = &totals->functions.items[function];
    if (own->has_cycles)
        return false;
    uint64_t *values = ARRAY_RESERVE(scratch, 1 + (size_t)own->counters + own->step_count);
    if (flow_find_values(counters, own->counters, totals->steps.items + own->first_step,
                         own->step_count, values) > own->largest_value)
        return false;

    const struct weighted_value *term = totals->terms.items + own->first_term;
    for (size_t metric = 0; metric < COVERAGE_METRIC_COUNT; metric++) {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < own->term_counts[metric]; i++, term++)
            sum += values[term->value] * term->weight;
        sums[metric] += sum;
    }
    return true;
}
