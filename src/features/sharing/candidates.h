/* The first pass of the sharing analysis: the lines for which two threads may contend, of which one
 * writes. It takes a byte for each line, and spares the next pass its long row for all others. */
#pragma once

#include "counters/line_groups.h"
#include "scan/analysis.h"

struct candidates {
    const struct scan_context *context;
    uint64_t minimum; /* accesses that make a thread contend */
    unsigned line_bits;
    struct line_groups tallies; /* of the current thread */
    struct table groups;
    struct pair_map group_numbers;

    /* After candidates_settle, of those that this rank has met. */
    struct pair_map masks; /* by process and group of lines */
    struct pair_map processes;
    struct pair_entry latest;
};

/* For a zeroed struct. */
void candidates_open(struct candidates *candidates, const struct scan_context *context,
                     uint64_t minimum);
void candidates_close(struct candidates *candidates);

void candidates_feed(struct candidates *candidates, const struct batch *batch);
void candidates_end_thread(struct candidates *candidates);

/* Collective. Returns whether any rank has a candidate. */
bool candidates_settle(struct candidates *candidates);

uint64_t candidates_bytes(const struct candidates *candidates);

static inline bool candidates_lie_in(const struct candidates *candidates, uint32_t process)
{
    return pair_map_get(&candidates->processes, process, 0) != 0;
}

/* For an address of the current process. */
static inline bool candidates_hold(struct candidates *candidates, uint64_t address)
{
    uint64_t line = address >> candidates->line_bits;
    uint64_t process = candidates->context->process;
    struct pair_entry *latest = &candidates->latest;
    if (latest->first != process || latest->second != line >> GROUP_BITS)
        *latest =
            (struct pair_entry){process, line >> GROUP_BITS,
                                pair_map_get(&candidates->masks, process, line >> GROUP_BITS)};
    return latest->value & line_bit(line);
}

/* Whether no other rank has a part of the current thread. */
static inline bool thread_is_whole(const struct scan_context *context)
{
    return !thread_is_continued(context) &&
           (context->next_rank == NO_INDEX || context->thread != context->last_thread);
}
