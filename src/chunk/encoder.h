/* Turns a draft into tracks: a column for each site, and the order of the blocks apart. */
#pragma once

#include "chunk/draft.h"

/* Scratch space. A zeroed encoder is ready for use. */
struct chunk_encoder {
    struct u32_array next_place; /* by entry */
    struct u32_array places;     /* the first access of each execution, by entry */
    struct u32_array lengths;    /* with those, for a block that is written piece by piece */
    struct u64_array columns;    /* of one block */
};

/* Also fills in the counts of the draft's blocks. */
void chunk_encode(struct chunk_encoder *encoder, struct chunk_draft *draft,
                  struct chunk_tracks *tracks);

void chunk_encoder_free(struct chunk_encoder *encoder);
