/* One rank's share of a run: whole chunks, contiguous in the order of process, thread and time.
 * A rank finds its place from the catalog, and reads the segments from there on. */
#pragma once

#include "decode/row_source.h"
#include "team/team.h"

/* Some chunks of one segment. */
struct slice_piece {
    uint64_t segment; /* a row of its part, like the next */
    uint64_t first_chunk;
    uint64_t position; /* block executions of the thread before the segment */
    uint32_t chunks;
    uint32_t part;
    uint32_t process;
    uint32_t thread;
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
    return piece == 0 ||
           slice->pieces.items[piece].process != slice->pieces.items[piece - 1].process;
}

/* Collective. The caller frees `pieces.items`. After a failure on any rank, it is empty. */
struct slice slice_plan(const struct row_source *source, const struct team *team,
                        bool keeps_threads_whole);
