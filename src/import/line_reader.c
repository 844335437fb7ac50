#include "import/line_reader.h"

#include "system/text_file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct line_reader line_reader_open(struct byte_stream *stream, struct import_task *task,
                                    struct error *error)
{
    struct span start = stream->window;
    bool has_only_returns =
        !memchr(start.bytes, '\n', start.size) && memchr(start.bytes, '\r', start.size);
    stream_consume(stream, utf8_mark_length(start.bytes, start.size));
    return (struct line_reader){stream, task, error, has_only_returns ? '\r' : '\n', 0, 0, false};
}

bool line_reader_is_complete(const struct line_reader *reader)
{
    return !error_is_set(reader->error) && !(reader->task && import_was_abandoned(reader->task));
}

static bool refill(const struct line_reader *reader)
{
    return reader->task ? import_refill(reader->stream, reader->task, reader->error)
                        : stream_refill(reader->stream, reader->error);
}

char *line_reader_next(struct line_reader *reader)
{
    struct byte_stream *stream = reader->stream;
    const uint8_t *end;
    while (!(end = memchr(stream->window.bytes, reader->ending, stream->window.size)))
        if (!refill(reader))
            break;
    if (error_is_set(reader->error) ||
        (!end && (stream->window.size == 0 || !line_reader_is_complete(reader))))
        return NULL;

    char *line = (char *)stream->window.bytes;
    size_t length = end ? (size_t)(end - stream->window.bytes) : stream->window.size;
    stream_consume(stream, length + (end != NULL));
    while (length > 0 && line[length - 1] == '\r')
        length--;
    line[length] = '\0';

    reader->number += !reader->is_cut;
    reader->length = length;
    reader->is_cut = !end;
    return line;
}

bool line_reader_fail(const struct line_reader *reader, const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return FAIL(reader->error, "%s: line %" PRIu64 ": %s", reader->stream->where, reader->number,
                cause);
}

struct line_peeker line_peeker_open(const struct byte_stream *stream)
{
    size_t mark = utf8_mark_length(stream->window.bytes, stream->window.size);
    return (struct line_peeker){.rest = {stream->window.bytes + mark, stream->window.size - mark}};
}

char *line_peeker_next(struct line_peeker *peeker)
{
    struct span *rest = &peeker->rest;
    for (peeker->line.count = 0; peeker->line.count == 0 && rest->size > 0;) {
        size_t length = 0;
        while (length < rest->size && rest->bytes[length] != '\n' && rest->bytes[length] != '\r')
            length++;
        buffer_append(&peeker->line, rest->bytes, length);
        length += length < rest->size;
        *rest = (struct span){rest->bytes + length, rest->size - length};
    }
    if (peeker->line.count == 0)
        return NULL;
    peeker->count++;
    ARRAY_PUSH(&peeker->line, '\0');
    return (char *)peeker->line.items;
}

void line_peeker_close(struct line_peeker *peeker)
{
    free(peeker->line.items);
}
