/* From the events of a program built with `hpcmem cc` to the blocks of a store. */
#ifndef HPCMEM_RECORD_EVENT_READER_H
#define HPCMEM_RECORD_EVENT_READER_H

#include "import/trace_builder.h"
#include "runtime/channel.h"

/* What carries over from one run of a thread's events to the next. */
struct event_reader {
    uint64_t replaced; /* see EVENT_RESIZE */
    uint64_t windows;
};

/* Adds to the builder's current segment. Returns false at an event that makes no sense. */
bool event_reader_read(struct event_reader *reader, const struct event *events, size_t count,
                       struct trace_builder *builder);

#endif
