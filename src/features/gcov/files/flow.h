/* Solves a function's flow graph: only the arcs off a spanning tree have counters, and the rest
 * follow because what enters a block leaves it. The order of elimination is found once. */
#pragma once

#include "features/gcov/files/notes.h"

/* Makes the next value from two earlier ones. */
struct flow_step {
    uint32_t left;
    uint32_t right;
    int32_t sign; /* of the right one */
};

/* Most arcs and blocks share their count with others, so only the distinct values are worked out:
 * zero, then the counters, then one for each step. */
struct flow_plan {
    uint32_t counters;
    ARRAY(struct flow_step) steps;
    uint32_t *value_of; /* by index into a solution */
};

/* False if the tree is none. The plan must be freed either way. */
bool flow_plan_make(struct flow_plan *plan, const struct gcov_function *function);
void flow_plan_free(struct flow_plan *plan);

static inline size_t flow_value_count(const struct flow_plan *plan)
{
    return 1 + plan->counters + plan->steps.count;
}

/* Returns the bits that are set in any of the values. */
static inline uint64_t flow_find_values(const uint64_t *counters, size_t counter_count,
                                        const struct flow_step *steps, size_t step_count,
                                        uint64_t *values)
{
    uint64_t bits = 0;
    uint64_t *next = values;
    *next++ = 0;
    for (size_t i = 0; i < counter_count; i++)
        bits |= *next++ = counters[i];
    for (size_t i = 0; i < step_count; i++)
        bits |= *next++ = values[steps[i].left] + (uint64_t)steps[i].sign * values[steps[i].right];
    return bits;
}

/* A solution is a count for each arc, and then one for each block. Counts can be negative: at a
 * setjmp, or where threads raced for a counter. */
static inline size_t flow_size(const struct gcov_function *function)
{
    return function->arcs.count + function->blocks;
}

static inline uint32_t flow_block_index(const struct gcov_function *function, uint32_t block)
{
    return (uint32_t)function->arcs.count + block;
}

static inline uint64_t flow_clamp(uint64_t count)
{
    return count > INT64_MAX ? 0 : count;
}

/* The solution is the start of `counts`. Null counters stand for zeros. */
void flow_solve(const struct flow_plan *plan, const struct gcov_function *function,
                const uint64_t *counters, struct u64_array *counts);

/* Whether the block ends in a call, which may not return. */
bool flow_is_call(const struct gcov_function *function, uint32_t block);

/* Whether the block chooses among several arcs that are not fake. */
bool flow_is_branch(const struct gcov_function *function, uint32_t block);
