/* The executions of a chunk in their order, as they are collected. */
#pragma once

#include "chunk/tracks.h"

/* A distinct block of the chunk. */
struct drafted_block {
    uint32_t block;
    uint32_t sites;
    uint32_t count;  /* of executions. The encoder fills in these two */
    uint32_t pieces; /* its strided laps, and its other executions */
};

/* In a strided lap, every site keeps its stride. Only the first two executions have their offsets
 * written; the places of the others hold nothing. */
struct drafted_lap {
    uint16_t entry : 15;
    uint16_t is_strided : 1;
    uint16_t count;
};

struct chunk_draft {
    size_t executions;
    size_t accesses;
    size_t columns;
    uint32_t last_block; /* NO_INDEX before the first */
    size_t block_count;
    size_t lap_count;
    struct u32_array entry_of; /* by block: its entry plus 1, or 0 */
    struct drafted_block blocks[MOST_ENTRIES];
    struct drafted_lap laps[CHUNK_BLOCKS];
    uint64_t offsets[CHUNK_ADDRESSES]; /* of each access from its site's base */
};

struct chunk_draft *draft_create(void);
void draft_destroy(struct chunk_draft *draft);
void draft_clear(struct chunk_draft *draft);

/* For draft_add. Returns the new entry plus 1. */
uint32_t draft_enter_block(struct chunk_draft *draft, uint32_t block, uint32_t sites);

/* The next execution begins a new lap, whatever its block. */
static inline void draft_end_lap(struct chunk_draft *draft)
{
    draft->last_block = NO_INDEX;
}

/* Adds further executions to the latest lap. */
static inline void draft_extend_lap(struct chunk_draft *draft, uint32_t sites, size_t count)
{
    struct drafted_lap *lap = &draft->laps[draft->lap_count - 1];
    lap->count = (uint16_t)(lap->count + count);
    draft->executions += count;
    draft->accesses += count * sites;
}

/* For the latest lap, which must have two executions or more. */
static inline void draft_end_strided_lap(struct chunk_draft *draft)
{
    draft->laps[draft->lap_count - 1].is_strided = true;
    draft_end_lap(draft);
}

/* Adds one execution, for which there must be room. Returns where its offsets go. */
static inline uint64_t *draft_add(struct chunk_draft *draft, uint32_t block, uint32_t sites)
{
    if (block == draft->last_block && draft->laps[draft->lap_count - 1].count < LONGEST_LAP) {
        draft->laps[draft->lap_count - 1].count++;
    } else {
        uint32_t entry = block < draft->entry_of.count ? draft->entry_of.items[block] : 0;
        if (UNLIKELY(entry == 0))
            entry = draft_enter_block(draft, block, sites);
        draft->laps[draft->lap_count++] =
            (struct drafted_lap){(entry - 1) % MOST_ENTRIES, false, 1};
        draft->last_block = block;
    }
    draft->executions++;
    draft->accesses += sites;
    return draft->offsets + draft->accesses - sites;
}
