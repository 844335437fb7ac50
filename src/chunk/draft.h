/* The executions of a chunk in their order, as they are collected. */
#pragma once

#include "chunk/tracks.h"

/* A distinct block of the chunk. */
struct drafted_block {
    uint32_t block;
    uint32_t sites;
    uint32_t count;
};

struct drafted_lap {
    uint16_t entry;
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

/* Adds one execution, for which there must be room. Returns where its offsets go. */
static inline uint64_t *draft_add(struct chunk_draft *draft, uint32_t block, uint32_t sites)
{
    if (block == draft->last_block && draft->laps[draft->lap_count - 1].count < LONGEST_LAP) {
        draft->laps[draft->lap_count - 1].count++;
    } else {
        uint32_t entry = block < draft->entry_of.count ? draft->entry_of.items[block] : 0;
        if (UNLIKELY(entry == 0))
            entry = draft_enter_block(draft, block, sites);
        draft->laps[draft->lap_count++] = (struct drafted_lap){(uint16_t)(entry - 1), 1};
        draft->last_block = block;
    }
    draft->executions++;
    draft->accesses += sites;
    return draft->offsets + draft->accesses - sites;
}
