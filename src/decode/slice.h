/* One rank's share of a run: whole chunks, contiguous in the order of process, thread and time.
 * Every rank works out the same plan from the catalog alone. */
#pragma once

#include "team/team.h"
#include "trace/catalog.h"

/* Some chunks of one segment. */
struct slice_piece {
    const struct catalog_segment *segment;
    uint64_t first_chunk; /* in its part */
    uint64_t chunks;
};

struct slice {
    ARRAY(struct slice_piece) pieces;
    uint64_t total_references; /* of all slices */
    /* The ranks that have the rest of the first and of the last thread, or NO_INDEX. */
    uint32_t previous_rank;
    uint32_t next_rank;
};

static inline bool slice_begins_process(const struct slice *slice, size_t piece)
{
    return piece == 0 || slice->pieces.items[piece].segment->process !=
                             slice->pieces.items[piece - 1].segment->process;
}

/* The caller frees `pieces.items`. */
struct slice slice_plan(const struct catalog *catalog, const struct team *team);
