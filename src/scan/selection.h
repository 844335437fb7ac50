/* The part of a run that the user wants analyzed: --ranks, --threads, --start-at and --stop-at. */
#pragma once

#include "calls/context_code.h"
#include "decode/chunk_reader.h"
#include "scan/plan.h"

/* Marks the threads that are left out. Fails if none remains. */
bool selection_choose_threads(const struct scan_plan *plan, struct catalog *catalog,
                              struct error *error);

/* Positions in a thread; the end is exclusive. */
struct thread_span {
    uint64_t cuts[CUT_COUNT];
};

/* Collective. Returns NULL if no function is named; otherwise the span of each thread that
 * the slice's processes have. The caller frees it. */
struct thread_span *selection_find_spans(const struct selection *selection,
                                         const struct function_ranges *functions,
                                         struct chunk_reader *reader, const struct slice *slice,
                                         const struct team *team, struct error *error);

static inline bool span_meets_chunk(struct thread_span span, const struct slice_chunk *chunk)
{
    uint64_t first = chunk->segment->position + chunk->row.position;
    return first < span.cuts[CUT_STOP] && span.cuts[CUT_START] < first + chunk->row.blocks;
}

/* Drops the executions outside the span. See batch_trim. */
void span_trim_batch(struct thread_span span, const struct code *code, struct batch *batch);

/* Says in the result what was left out. */
void selection_publish(const struct selection *selection, struct publisher *publisher);
