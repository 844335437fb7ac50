/* Solves a function's flow graph: only the arcs off a spanning tree have counters, and the rest
 * follow because what enters a block leaves it. The order of elimination is found once. */
#pragma once

#include "features/gcov/files/notes.h"

struct flow_step {
    uint32_t block; /* at which the arc is the only unknown one */
    uint32_t arc;
};

struct flow_plan {
    ARRAY_FIELDS(struct flow_step);
};

/* False if the tree is none. The caller frees `items` either way. */
bool flow_plan_make(struct flow_plan *plan, const struct gcov_function *function);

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

void flow_solve(const struct flow_plan *plan, const struct gcov_function *function,
                const uint64_t *counters, uint64_t *counts);

/* Whether the block ends in a call, which may not return. */
bool flow_is_call(const struct gcov_function *function, uint32_t block);

/* Whether the block chooses among several arcs that are not fake. */
bool flow_is_branch(const struct gcov_function *function, uint32_t block);
