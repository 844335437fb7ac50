/* Counts how often each block has run since the counts were last taken. */
#pragma once

#include "decode/code.h"

/* A zeroed tally is empty. */
struct block_tally {
    struct u64_array counts; /* by block */
    ARRAY(struct block_count) executed;
};

/* Makes room for the blocks that the code has now. */
void block_tally_fit(struct block_tally *tally, const struct code *code);

static inline void block_tally_add(struct block_tally *tally, uint32_t block, uint32_t count)
{
    if (UNLIKELY(tally->counts.items[block] == 0))
        ARRAY_PUSH(&tally->executed, (struct block_count){.block = block});
    tally->counts.items[block] += count;
}

/* The result is valid until the next addition. */
const struct block_count *block_tally_take(struct block_tally *tally, size_t *blocks);

void block_tally_free(struct block_tally *tally);
