#include "decode/thread_events.h"

static void *read_rows(void *reader, uint32_t part, enum trace_table table, uint64_t first,
                       size_t count, struct error *error)
{
    struct trace_part *file = chunk_reader_part(reader, part, error);
    return file ? trace_part_read_rows(file, table, first, count, error) : NULL;
}

struct event_source thread_events_source(struct chunk_reader *reader, struct error *error)
{
    return (struct event_source){{reader->catalog, reader, error, read_rows}, &reader->events};
}
