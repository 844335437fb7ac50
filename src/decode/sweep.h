/* The arithmetic of a run, for analyses that take it line by line and not access by access. */
#pragma once

#include "decode/batch.h"

/* A shorter run is quicker access by access. */
enum { SHORTEST_SWEEP = 8 };

/* A run's accesses in ascending order. */
struct sweep {
    uint64_t first;
    uint64_t stride;
    uint64_t count;
    uint64_t reach; /* from an access's first byte to its last */
};

static inline uint64_t stride_length(uint64_t stride)
{
    return (int64_t)stride < 0 ? 0 - stride : stride;
}

/* False for a run that stands still or passes an end of the address space, and for the size 0. */
static inline bool sweep_of(const struct run *run, uint32_t size, struct sweep *sweep)
{
    uint64_t stride = stride_length(run->stride);
    uint64_t length = stride * (run->count - 1);
    uint64_t first = stride == run->stride ? run->start : run->start - length;
    *sweep = (struct sweep){first, stride, run->count, size - 1};
    return stride - 1 < UINT32_MAX && size > 0 && first + length + size > first;
}

static inline uint64_t sweep_last_start(const struct sweep *sweep)
{
    return sweep->first + sweep->stride * (sweep->count - 1);
}

static inline uint64_t sweep_last_byte(const struct sweep *sweep)
{
    return sweep_last_start(sweep) + sweep->reach;
}

/* How many accesses start no more than `distance` after the first. */
static inline uint64_t sweep_count_within(const struct sweep *sweep, uint64_t distance)
{
    uint64_t steps = is_power_of_two(sweep->stride) ? distance >> log2_exact(sweep->stride)
                                                    : distance / sweep->stride;
    return min_u64(steps, sweep->count - 1) + 1;
}

/* How many accesses lie wholly below an address. */
static inline uint64_t sweep_count_below(const struct sweep *sweep, uint64_t address)
{
    uint64_t first_end = sweep->first + sweep->reach;
    return address > first_end ? sweep_count_within(sweep, address - 1 - first_end) : 0;
}

/* How many accesses have a byte from `low` to `high`, which is not below the first. */
static inline uint64_t sweep_count_touching(const struct sweep *sweep, uint64_t low, uint64_t high)
{
    return sweep_count_within(sweep, high - sweep->first) - sweep_count_below(sweep, low);
}
