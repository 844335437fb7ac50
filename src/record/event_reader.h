/* From the events of a program built with `hpcmem cc` to the blocks of a store. */
#pragma once

#include "import/trace_builder.h"
#include "runtime/channel.h"

/* Where code branches, longer blocks would multiply the distinct ones. */
enum { MOST_BLOCK_ACCESSES = 8, KNOWN_RUN_BITS = 12 };

/* Accesses at ascending places in the code, and the builder's block for them. */
struct known_run {
    uint64_t heads[MOST_BLOCK_ACCESSES];
    uint32_t count;
    uint32_t block;
};

/* A zeroed reader is ready. */
struct event_reader {
    struct known_run runs[1 << KNOWN_RUN_BITS]; /* direct-mapped */
    uint64_t replaced[LANE_COUNT];              /* see EVENT_RESIZE */
    uint64_t windows;
};

/* For when an address may have changed its module. */
void event_reader_forget(struct event_reader *reader);

/* Adds to the builder's current segment. Returns false at an event that makes no sense. */
bool event_reader_read(struct event_reader *reader, uint32_t lane, const struct event *events,
                       size_t count, struct trace_builder *builder);
