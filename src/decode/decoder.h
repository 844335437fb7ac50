/* Turns a chunk's stored columns into a batch, and counts block executions on the way. */
#pragma once

#include "decode/code.h"

struct decoder {
    /* The caller fills these two from the store; decoding rewrites them in place. */
    uint32_t *block_ids;
    uint64_t *deltas;

    const struct code *code;
    uint32_t *sites;
    struct block_state *states; /* by block */
    uint64_t *previous;         /* by site */
    uint64_t chunk_number;
    ARRAY(struct block_count) executed;
};

/* Where a chunk's dictionary lies among the code's blocks. */
struct block_range {
    uint32_t first;
    uint32_t count;
};

struct decoder decoder_create(void);
void decoder_free(struct decoder *decoder);

/* The code must not change while it is selected. */
void decoder_select_code(struct decoder *decoder, const struct code *code);

/* Both return false if the chunk contradicts its dictionary. The first needs only `block_ids`,
 * and gives a batch with no accesses. */
bool decoder_decode_blocks(struct decoder *decoder, const struct chunk_row *chunk,
                           struct block_range dictionary, struct batch *batch);
bool decoder_decode(struct decoder *decoder, const struct chunk_row *chunk,
                    struct block_range dictionary, struct batch *batch);

/* For a batch that another decoder made, and whose blocks have changed since: lists its sites
 * anew, and counts the executions. */
void decoder_adopt(struct decoder *decoder, struct batch *batch);

/* The executions since the last call, valid until the next decoding. */
const struct block_count *decoder_take_counts(struct decoder *decoder, size_t *blocks);
