/* The allocations of one process over time.
 *
 * A thread's own events have exact positions. Those of other threads are placed among them by
 * timestamps, which is as exact as the tracer's own order of threads. Positions here count block
 * executions from the start of a thread. */
#ifndef HPCMEM_MODEL_HEAP_HISTORY_H
#define HPCMEM_MODEL_HEAP_HISTORY_H

#include "base/array.h"
#include "model/trace_format.h"

struct heap_change {
    uint64_t time;
    uint32_t thread; /* within the process */
    uint64_t sequence;
    uint64_t position;
    uint64_t address;
    uint64_t size;   /* 0 frees the block */
    uint64_t caller; /* a return address */
};

struct clock_reading {
    uint64_t position;
    uint64_t time;
};

struct thread_clock {
    ARRAY_FIELDS(struct clock_reading);
};

/* The latest reading at or before a position; 0 if there is none. */
static inline uint64_t thread_clock_time(const struct thread_clock *clock, uint64_t position)
{
    size_t readings = ARRAY_COUNT_AT_OR_BELOW(clock, position);
    return readings ? clock->items[readings - 1].time : 0;
}

/* A zeroed history is empty. */
struct heap_history {
    ARRAY(struct heap_change) changes; /* in order of time, once finished */
    ARRAY(struct thread_clock) clocks; /* by thread */
    ARRAY(struct heap_row) open_requests;
};

/* Add each thread in order, then its segments in order: the marks before the events. */
void heap_history_add_thread(struct heap_history *history);
void heap_history_add_marks(struct heap_history *history, const struct mark_row *marks,
                            size_t count, uint64_t segment_position);
void heap_history_add_events(struct heap_history *history, const struct heap_row *events,
                             size_t count, uint64_t segment_position);
void heap_history_finish(struct heap_history *history);

/* Leaves the history empty and usable. */
void heap_history_free(struct heap_history *history);

/* The position from which `thread` sees the change; NO_VALUE if it ends before. */
uint64_t heap_change_position(const struct heap_history *history, const struct heap_change *change,
                              uint32_t thread);

#endif
