#include "features/gcov/files/flow.h"

enum { ZERO_VALUE };

struct block_flow {
    uint32_t unknowns;
    uint32_t unknown_arcs; /* their numbers are xor-ed, which names the last one left */
    uint32_t entering;     /* these two values add up the known arcs */
    uint32_t leaving;
};

static uint32_t combine(struct flow_plan *plan, uint32_t left, int32_t sign, uint32_t right)
{
    if (right == ZERO_VALUE)
        return left;
    if (left == ZERO_VALUE && sign > 0)
        return right;
    ARRAY_PUSH(&plan->steps, ((struct flow_step){left, right, sign}));
    return (uint32_t)flow_value_count(plan) - 1;
}

static void add_to(struct flow_plan *plan, uint32_t *sum, uint32_t value)
{
    *sum = combine(plan, *sum, 1, value);
}

/* Solves the block's only unknown arc, and returns the block at its other end. */
static uint32_t balance(struct flow_plan *plan, const struct gcov_function *function,
                        struct block_flow *blocks, uint32_t block)
{
    struct block_flow *own = &blocks[block];
    uint32_t number = own->unknown_arcs;
    const struct gcov_arc *arc = &function->arcs.items[number];
    uint32_t other = arc->source == block ? arc->target : arc->source;
    if (arc->source == block) {
        plan->value_of[number] = combine(plan, own->entering, -1, own->leaving);
        add_to(plan, &blocks[other].entering, plan->value_of[number]);
    } else {
        plan->value_of[number] = combine(plan, own->leaving, -1, own->entering);
        add_to(plan, &blocks[other].leaving, plan->value_of[number]);
        own->entering = own->leaving;
    }
    own->unknowns = 0;
    blocks[other].unknowns--;
    blocks[other].unknown_arcs ^= number;
    return other;
}

bool flow_plan_make(struct flow_plan *plan, const struct gcov_function *function)
{
    *plan = (struct flow_plan){.counters = function->counters,
                               .value_of = allocate(flow_size(function), sizeof(uint32_t))};
    struct block_flow *blocks = allocate(function->blocks, sizeof *blocks);
    for (uint32_t number = 0; number < function->arcs.count; number++) {
        const struct gcov_arc *arc = &function->arcs.items[number];
        const uint32_t ends[] = {arc->source, arc->target};
        for (size_t i = 0; arc->counter == NO_INDEX && i < COUNT_OF(ends); i++) {
            blocks[ends[i]].unknowns++;
            blocks[ends[i]].unknown_arcs ^= number;
        }
        if (arc->counter != NO_INDEX) {
            plan->value_of[number] = 1 + arc->counter;
            add_to(plan, &blocks[arc->source].leaving, plan->value_of[number]);
            add_to(plan, &blocks[arc->target].entering, plan->value_of[number]);
        }
    }

    /* Nothing is conserved at the entry and the exit. */
    size_t known = function->counters;
    for (uint32_t start = GCOV_EXIT_BLOCK + 1; start < function->blocks; start++)
        for (uint32_t block = start; block > GCOV_EXIT_BLOCK && blocks[block].unknowns == 1;
             known++)
            block = balance(plan, function, blocks, block);

    for (uint32_t block = 0; block < function->blocks; block++)
        plan->value_of[flow_block_index(function, block)] =
            block == GCOV_ENTRY_BLOCK ? blocks[block].leaving : blocks[block].entering;
    free(blocks);
    return known == function->arcs.count;
}

void flow_plan_free(struct flow_plan *plan)
{
    free(plan->steps.items);
    free(plan->value_of);
}

void flow_solve(const struct flow_plan *plan, const struct gcov_function *function,
                const uint64_t *counters, struct u64_array *counts)
{
    size_t size = flow_size(function);
    uint64_t *solution = ARRAY_RESERVE(counts, size + flow_value_count(plan));
    uint64_t *values = solution + size;
    if (counters)
        flow_find_values(counters, plan->counters, plan->steps.items, plan->steps.count, values);
    for (size_t i = 0; i < size; i++)
        solution[i] = counters ? values[plan->value_of[i]] : 0;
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
