/* Where the marks and heap events of one process lie in the store. It is read when first needed,
 * and takes a few bytes for each segment that has any. */
#pragma once

#include "decode/row_source.h"

/* A zeroed index is empty. */
struct event_index {
    const struct catalog_process *process;
    struct buffer packed;
    struct u64_array starts; /* in `packed`, by thread of the process, and one more */
};

struct event_source {
    struct row_source rows;
    struct event_index *index;
};

struct event_segment {
    uint64_t position; /* block executions of the thread before it */
    uint64_t part;
    uint64_t first_mark;
    uint64_t marks;
    uint64_t first_heap_event;
    uint64_t heap_events;
};

/* Goes through one thread's segments that have events. A zeroed cursor is at its end. */
struct event_cursor {
    struct event_segment segment;
    const uint8_t *next; /* rises from each segment to the next */
    const uint8_t *end;
};

/* It starts before the first segment, and is valid until one is opened in another process. */
struct event_cursor event_cursor_open(const struct event_source *source, uint32_t thread);

/* Returns false at the end. */
bool event_cursor_advance(struct event_cursor *cursor);

void event_index_free(struct event_index *index);
