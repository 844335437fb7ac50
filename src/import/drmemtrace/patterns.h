/* Remembers the records of blocks, so that a later execution is only compared with them, and need
 * not be put together and looked up again. */
#pragma once

#include "import/decompressor.h"
#include "import/drmemtrace/record.h"
#include "import/trace_builder.h"

/* Start with the first four members set. The load map must not change afterwards. */
struct patterns {
    struct trace_builder *builder;
    const struct meaning *meanings; /* by type */
    size_t record_size;
    unsigned tag_bits;
    struct pattern_slot *slots;
    struct buffer memory;
};

/* Takes the records of the block that the builder has just ended, from its first instruction on.
 * It keeps nothing if they could mean something else another time. */
void patterns_learn(struct patterns *patterns, struct span records);

/* Adds the known blocks that the records start with, and returns their bytes. No block may be open,
 * and no earlier record may still wait for a later one. */
size_t patterns_replay(struct patterns *patterns, struct span records);

void patterns_free(struct patterns *patterns);
