#include "features/gcov/files/flow.h"

#include <string.h>

/* The unknown arcs at a block. Their numbers are xor-ed, which names the last one left. */
struct unknowns {
    uint32_t count;
    uint32_t arcs;
};

bool flow_plan_make(struct flow_plan *plan, const struct gcov_function *function)
{
    *plan = (struct flow_plan){0};
    const struct gcov_arc *arcs = function->arcs.items;
    struct unknowns *unknowns = allocate(function->blocks, sizeof *unknowns);
    for (uint32_t arc = 0; arc < function->arcs.count; arc++) {
        const uint32_t ends[] = {arcs[arc].source, arcs[arc].target};
        for (size_t i = 0; arcs[arc].counter == NO_INDEX && i < COUNT_OF(ends); i++) {
            unknowns[ends[i]].count++;
            unknowns[ends[i]].arcs ^= arc;
        }
    }

    /* Nothing is conserved at the entry and the exit. */
    for (uint32_t start = GCOV_EXIT_BLOCK + 1; start < function->blocks; start++) {
        for (uint32_t block = start; block > GCOV_EXIT_BLOCK && unknowns[block].count == 1;) {
            uint32_t arc = unknowns[block].arcs;
            ARRAY_PUSH(plan, ((struct flow_step){block, arc}));
            unknowns[block].count = 0;
            block = arcs[arc].source == block ? arcs[arc].target : arcs[arc].source;
            unknowns[block].count--;
            unknowns[block].arcs ^= arc;
        }
    }
    free(unknowns);
    return plan->count + function->counters == function->arcs.count;
}

void flow_solve(const struct flow_plan *plan, const struct gcov_function *function,
                const uint64_t *counters, uint64_t *counts)
{
    const struct gcov_arc *arcs = function->arcs.items;
    /* First what enters each block less what leaves it, and in the end its count. */
    uint64_t *blocks = memset(counts + function->arcs.count, 0, function->blocks * sizeof *counts);
    for (size_t arc = 0; arc < function->arcs.count; arc++) {
        counts[arc] = arcs[arc].counter == NO_INDEX ? 0 : counters[arcs[arc].counter];
        blocks[arcs[arc].target] += counts[arc];
        blocks[arcs[arc].source] -= counts[arc];
    }
    for (size_t i = 0; i < plan->count; i++) {
        struct flow_step step = plan->items[i];
        const struct gcov_arc *arc = &arcs[step.arc];
        counts[step.arc] = arc->source == step.block ? blocks[step.block] : -blocks[step.block];
        blocks[arc->target] += counts[step.arc];
        blocks[arc->source] -= counts[step.arc];
    }

    /* Now only the exit has a surplus, which is its count. */
    blocks[GCOV_ENTRY_BLOCK] = 0;
    for (size_t arc = 0; arc < function->arcs.count; arc++)
        blocks[arcs[arc].source] += counts[arc];
}

static uint32_t count_fake_arcs(const struct gcov_function *function, uint32_t block)
{
    uint32_t count = 0;
    for (uint32_t arc = function->first_arc[block]; arc < function->first_arc[block + 1]; arc++)
        count += (function->arcs.items[arc].flags & ARC_FAKE) != 0;
    return count;
}

bool flow_is_call(const struct gcov_function *function, uint32_t block)
{
    return block != GCOV_ENTRY_BLOCK && count_fake_arcs(function, block) > 0;
}

bool flow_is_branch(const struct gcov_function *function, uint32_t block)
{
    uint32_t arcs = function->first_arc[block + 1] - function->first_arc[block];
    return arcs - count_fake_arcs(function, block) > 1;
}
