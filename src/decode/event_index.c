#include "decode/event_index.h"

#include "decode/segment_walk.h"

enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

static void put_number(struct buffer *packed, uint64_t number)
{
    for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
        ARRAY_PUSH(packed, (uint8_t)(number | MORE_DIGITS));
    ARRAY_PUSH(packed, (uint8_t)number);
}

static uint64_t take_number(struct event_cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        uint8_t digit = *cursor->next++;
        number |= (uint64_t)(digit % MORE_DIGITS) << shift;
        if (digit < MORE_DIGITS)
            return number;
    }
}

/* Rows are kept as differences, which wrap around where a thread goes on in another part. */
static void put_segment(struct buffer *packed, const struct event_segment *segment,
                        const struct event_segment *previous)
{
    put_number(packed, segment->position - previous->position);
    put_number(packed, segment->part);
    put_number(packed, segment->first_mark - previous->first_mark);
    put_number(packed, segment->marks);
    put_number(packed, segment->first_heap_event - previous->first_heap_event);
    put_number(packed, segment->heap_events);
}

bool event_cursor_advance(struct event_cursor *cursor)
{
    if (cursor->next == cursor->end)
        return false;
    struct event_segment *segment = &cursor->segment;
    segment->position += take_number(cursor);
    segment->part = take_number(cursor);
    segment->first_mark += take_number(cursor);
    segment->marks = take_number(cursor);
    segment->first_heap_event += take_number(cursor);
    segment->heap_events = take_number(cursor);
    return true;
}

/* Takes the walk's segments of the thread, from `next` on, and returns the one after them. */
static const struct walked_segment *index_thread(struct buffer *packed, uint32_t thread,
                                                 struct segment_walk *walk,
                                                 const struct walked_segment *next)
{
    struct event_segment previous = {0};
    for (uint64_t position = 0; next && next->thread == thread; next = segment_walk_next(walk)) {
        const struct segment_row *row = &next->row;
        struct event_segment segment = {
            position,        next->part, row->first_mark, row->marks, row->first_heap_event,
            row->heap_events};
        position += row->blocks;
        if (row->marks == 0 && row->heap_events == 0)
            continue;
        put_segment(packed, &segment, &previous);
        previous = segment;
    }
    return next;
}

static void index_process(const struct event_source *source, const struct catalog_process *process)
{
    const struct catalog *catalog = source->rows.catalog;
    struct segment_walk walk = {.source = &source->rows};
    for (uint32_t i = 0; i < process->threads; i++) {
        const struct catalog_thread *thread = &catalog->threads.items[process->first_thread + i];
        if (thread->amounts.marks == 0 && thread->amounts.heap_events == 0)
            continue;
        walk.expected_segments += thread->amounts.segments;
        for (size_t s = 0; s < thread->stretches; s++)
            ARRAY_PUSH(&walk.stretches, catalog->stretches.items[thread->first_stretch + s]);
    }

    struct event_index *index = source->index;
    index->process = process;
    index->packed.count = index->starts.count = 0;
    ARRAY_RESERVE(&index->packed, 1);
    ARRAY_PUSH(&index->starts, 0);
    const struct walked_segment *next = segment_walk_next(&walk);
    for (uint32_t i = 0; i < process->threads; i++) {
        next = index_thread(&index->packed, process->first_thread + i, &walk, next);
        ARRAY_PUSH(&index->starts, index->packed.count);
    }
    segment_walk_free(&walk);
}

struct event_cursor event_cursor_open(const struct event_source *source, uint32_t thread)
{
    const struct catalog *catalog = source->rows.catalog;
    const struct catalog_process *process =
        &catalog->processes.items[catalog->threads.items[thread].process];
    const struct event_index *index = source->index;
    if (index->process != process)
        index_process(source, process);
    const uint64_t *start = &index->starts.items[thread - process->first_thread];
    return (struct event_cursor){.next = index->packed.items + start[0],
                                 .end = index->packed.items + start[1]};
}

void event_index_free(struct event_index *index)
{
    free(index->packed.items);
    free(index->starts.items);
}
