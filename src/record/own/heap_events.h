/* Allocations and releases. Those between bursts are held back for a while, so that a block which
 * no burst can have touched is never stored. */
#pragma once

#include "record/own/call_chain.h"

struct recorded_thread;

struct heap_event {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    uint64_t caller; /* 0 for a release */
    uint64_t frame;

    /* Of one that is held back. */
    struct recorded_thread *thread;
    uint64_t number;
    uint64_t quiet_since; /* the end of the latest burst */
};

/* Those of one process, with ascending numbers. */
struct heap_events {
    ARRAY_FIELDS(struct heap_event);
};

/* The block is charged to the innermost call that the application made. False if it is not worth
 * an event. */
bool heap_event_describe(struct heap_event *event, struct allocation allocation,
                         const struct call_chain *chain, struct trace_builder *builder);

/* Adds it to the open segment, with its time. */
void heap_event_write(struct heap_event event, struct trace_builder *builder);

/* Drops the blocks that came and went between two bursts. The other events keep their order. */
void heap_events_thin_out(struct heap_events *events);
