/* The allocations of one process over time, read from the store a few rows at a time.
 *
 * A thread's own events have exact positions. Those of other threads are placed among them by
 * timestamps, which is as exact as the tracer's own order of threads. Positions here count block
 * executions from the start of a thread. */
#pragma once

#include "decode/event_index.h"

/* One thread's rows of TRACE_MARKS or TRACE_HEAP. */
struct event_window {
    const struct row_source *source;
    enum trace_table table;
    struct event_cursor cursor;
    uint64_t rows_read; /* of the segment */
    void *rows;
    size_t count;
    size_t next;
};

struct thread_clock {
    struct event_window marks;
    uint64_t time;      /* the latest reading that was passed; 0 before the first */
    bool has_started;   /* by passing one */
    uint64_t next_time; /* this and the next are NO_VALUE after the last reading */
    uint64_t next_position;
};

/* The only thread of a process gets no readings: there is nothing to order it against. */
struct thread_clock thread_clock_open(const struct event_source *source, uint32_t thread);
void thread_clock_pass(struct thread_clock *clock, uint64_t position);
void thread_clock_close(struct thread_clock *clock);

/* The latest reading at or before a position; 0 if there is none. */
uint64_t thread_time_at(const struct event_source *source, uint32_t thread, uint64_t position);

/* The position from which `thread` sees what `other` did at `time`; NO_VALUE if it ends before. */
uint64_t thread_position_after(const struct event_source *source, uint32_t thread, uint32_t other,
                               uint64_t time);

/* A place in the order of a process's changes. On equal times the lower thread leads. */
struct moment {
    uint64_t time;
    uint64_t sequence; /* rises within a thread, and from each thread to the next */
};

static inline bool moment_precedes(struct moment a, struct moment b)
{
    return a.time != b.time ? a.time < b.time : a.sequence < b.sequence;
}

struct heap_change {
    struct moment moment;
    uint64_t position;
    uint64_t address;
    uint64_t size;   /* 0 frees the block */
    uint64_t caller; /* a return address */
    uint64_t frame;  /* with PROCESS_NUMBERS_WINDOWS, a row of the frames: the call path */
};

/* Requests whose result never came, as when `new` throws, are forgotten beyond this many. */
enum { MOST_OPEN_REQUESTS = 16 };

/* One thread's changes, in order. */
struct thread_changes {
    struct heap_change next; /* its position is NO_VALUE after the last */
    struct heap_change held; /* the second half of a reallocation, if it has an address */
    struct event_window events;
    struct thread_clock clock;
    struct heap_row open_requests[MOST_OPEN_REQUESTS];
    size_t open_count;
};

/* By thread of the process, and one more: the sequence numbers that its changes start from. */
uint64_t *heap_first_sequences(const struct catalog *catalog, uint32_t process);

void thread_changes_open(struct thread_changes *changes, const struct event_source *source,
                         uint32_t thread, uint64_t first_sequence);
void thread_changes_advance(struct thread_changes *changes);
void thread_changes_close(struct thread_changes *changes);

/* All threads' changes, merged. A zeroed history is at its end. */
struct heap_history {
    ARRAY(struct thread_changes *) threads; /* a binary heap, by their next moments */
};

struct heap_history heap_history_open(const struct event_source *source, uint32_t process);

/* NULL at the end. */
static inline const struct heap_change *heap_history_peek(const struct heap_history *history)
{
    return history->threads.count > 0 ? &history->threads.items[0]->next : NULL;
}

void heap_history_advance(struct heap_history *history);
void heap_history_close(struct heap_history *history);
