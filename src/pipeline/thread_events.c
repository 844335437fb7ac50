#include "pipeline/thread_events.h"

static void read_segment(struct heap_history *history, struct chunk_reader *reader,
                         const struct run_segment *segment, bool needs_clock, bool needs_events,
                         struct error *error)
{
    const struct segment_row *row = segment->row;
    struct trace_part *part = chunk_reader_part(reader, segment->part, error);
    if (part && needs_clock) {
        struct mark_row *marks =
            trace_part_read_rows(part, TRACE_MARKS, row->first_mark, row->marks, error);
        heap_history_add_marks(history, marks, row->marks, segment->position);
        free(marks);
    }
    if (part && needs_events) {
        struct heap_row *events =
            trace_part_read_rows(part, TRACE_HEAP, row->first_heap_event, row->heap_events, error);
        heap_history_add_events(history, events, row->heap_events, segment->position);
        free(events);
    }
}

static bool read_process(struct heap_history *history, struct chunk_reader *reader,
                         uint32_t process, bool needs_events, struct error *error)
{
    const struct run *run = reader->run;
    const struct run_process *owner = &run->processes.items[process];
    const struct run_thread *last = &run->threads.items[owner->first_thread + owner->threads - 1];
    const struct run_segment *first =
        &run->segments.items[run->threads.items[owner->first_thread].first_segment];
    const struct run_segment *end = run->segments.items + last->first_segment + last->segments;
    bool has_work = !needs_events;
    for (const struct run_segment *segment = first; segment < end; segment++)
        has_work |= segment->row->heap_events > 0;

    heap_history_free(history);
    for (const struct run_segment *segment = first; has_work && segment < end; segment++) {
        if (segment == first || segment->thread != segment[-1].thread)
            heap_history_add_thread(history);
        read_segment(history, reader, segment, owner->threads > 1, needs_events, error);
    }
    heap_history_finish(history);
    return !error_is_set(error);
}

bool heap_history_read(struct heap_history *history, struct chunk_reader *reader, uint32_t process,
                       struct error *error)
{
    return read_process(history, reader, process, true, error);
}

bool thread_clocks_read(struct heap_history *history, struct chunk_reader *reader, uint32_t process,
                        struct error *error)
{
    return read_process(history, reader, process, false, error);
}
