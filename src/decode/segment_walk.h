/* Streams the segments of some stretches by thread, in the order of execution.
 *
 * A part can interleave many threads, so reading thread by thread would inflate its rows again for
 * each. The walk instead reads a group of stretches in one sweep, and sorts what it found. */
#pragma once

#include "decode/row_source.h"

struct walked_segment {
    struct segment_row row;
    uint64_t number; /* in its part */
    uint32_t part;
    uint32_t thread;
};

struct segment_walk {
    const struct row_source *source;
    ARRAY(struct catalog_stretch) stretches; /* the caller adds them, in the catalog's order */
    uint64_t expected_segments;              /* about how many the caller will take */
    size_t next_stretch;
    ARRAY(struct walked_segment) segments;
    size_t next_segment;
};

/* Valid until the next call. NULL at the end, and after a failure. */
const struct walked_segment *segment_walk_next(struct segment_walk *walk);
void segment_walk_free(struct segment_walk *walk);
