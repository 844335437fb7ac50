/* One decoded chunk: a stretch of one thread. It has two views of the same accesses. Runs and
 * scatters list them site by site, which is enough for counting and far quicker. Laps, addresses
 * and loops give their order, and are there only if some analysis needs that. */
#pragma once

#include "decode/code.h"

/* `count` accesses of a site, `stride` apart, modulo 2^64. */
struct run {
    uint64_t start;
    uint64_t stride;
    uint32_t count;
    uint32_t site;
};

/* All the accesses of a site that follows no stride, at `base` plus each offset, modulo 2^64. */
struct scatter {
    uint64_t base;
    uint64_t spread; /* no offset is greater */
    uint64_t grain;  /* a power of two that divides every offset */
    const uint64_t *offsets;
    uint32_t count;
    uint32_t site;
    uint32_t original; /* how many scatters back the first with these offsets is; 0 in that one */
};

/* Whether each access of the one has the same first and last unit as that of the other. The unit
 * is a power of two, and neither size is 0. */
static inline bool scatters_coincide(const struct scatter *a, uint32_t a_size,
                                     const struct scatter *b, uint32_t b_size, uint64_t unit)
{
    uint64_t differences = (a->base ^ b->base) | ((a->base + a_size - 1) ^ (b->base + b_size - 1));
    return a->offsets == b->offsets && differences < min_u64(a->grain, unit);
}

/* A block that runs `count` times in a row. */
struct lap {
    uint32_t block;
    uint16_t count;
    uint16_t entry; /* the decoder's */
};

/* Iterations of one lap in which each site keeps a stride. Only the first iteration is written into
 * the batch's `sites` and `addresses`; the places of the others hold nothing. */
struct loop {
    uint32_t first; /* access */
    uint32_t sites;
    uint32_t iterations;
    const uint64_t *strides;
};

/* From this access on, the site's costs go to another account. */
struct account_change {
    uint32_t access;
    uint32_t site;
    uint32_t account;
};

struct batch {
    uint64_t position;  /* block executions of the thread before it */
    uint64_t time;      /* in nanoseconds, at its start or a little before; 0 if unknown */
    size_t block_count; /* of executions */
    size_t access_count;

    struct run *runs;
    size_t run_count;
    const struct scatter *scatters;
    size_t scatter_count;

    struct lap *laps;
    size_t lap_count;
    uint32_t *sites; /* by access */
    uint64_t *addresses;
    const struct loop *loops;
    size_t loop_count;
    const struct account_change *changes; /* if objects are told apart */
    size_t change_count;
};

static inline size_t loop_end(const struct loop *loop)
{
    return loop->first + (size_t)loop->sites * loop->iterations;
}

/* Accesses that are all written out, or all of one loop. Start with a zeroed one. */
struct passage {
    size_t first;
    size_t end;
    const struct loop *loop; /* or NULL */
    size_t passed_loops;
};

/* Steps to the next passage, which ends at the access `end` at the latest. False if it is there. */
static inline bool batch_next_passage(const struct batch *batch, size_t end,
                                      struct passage *passage)
{
    if (passage->end >= end)
        return false;
    passage->passed_loops += passage->loop && passage->end == loop_end(passage->loop);
    passage->first = passage->end;
    passage->end = end;
    passage->loop = NULL;
    if (passage->passed_loops < batch->loop_count) {
        const struct loop *next = &batch->loops[passage->passed_loops];
        passage->loop = next->first <= passage->first ? next : NULL;
        passage->end = min_u64(end, passage->loop ? loop_end(next) : next->first);
    }
    return true;
}

/* Writes out every iteration of every loop, and leaves no loops. */
void batch_unroll(struct batch *batch);

/* Keeps `count` executions after the first `dropped`. With accesses, it needs their order. */
void batch_trim(struct batch *batch, const struct code *code, size_t dropped, size_t count);

/* Walks the laps in steps that may end inside one. Start with the first member set. */
struct lap_cursor {
    const struct lap *lap;
    uint32_t taken;
};

/* The next executions of one block: at least one, and no more than `most`. */
static inline struct lap lap_take(struct lap_cursor *cursor, uint64_t most)
{
    struct lap lap = *cursor->lap;
    uint32_t left = lap.count - cursor->taken;
    if (LIKELY(left <= most)) {
        lap.count = (uint16_t)left;
        *cursor = (struct lap_cursor){cursor->lap + 1, 0};
    } else {
        lap.count = (uint16_t)most;
        cursor->taken += lap.count;
    }
    return lap;
}

/* Passes over executions, and returns how many accesses they have. */
size_t lap_skip(struct lap_cursor *cursor, const struct code *code, uint64_t executions);
