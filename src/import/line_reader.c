#include "import/line_reader.h"

#include "base/text_file.h"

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
    return FAIL(reader->error, "%s: line %" PRIu64 ": %s", reader->stream->place, reader->number,
                cause);
}

struct text_list stream_peek_lines(const struct byte_stream *stream, size_t limit)
{
    struct text_list lines = {0};
    const char *text = (const char *)stream->window.bytes;
    size_t size = stream->window.size;
    for (size_t at = utf8_mark_length(stream->window.bytes, size); at < size && lines.count < limit;
         at++) {
        size_t start = at;
        while (at < size && text[at] != '\n' && text[at] != '\r')
            at++;
        if (at > start)
            ARRAY_PUSH(&lines, text_copy_prefix(text + start, at - start));
    }
    return lines;
}
