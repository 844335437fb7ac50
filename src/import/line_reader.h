/* The lines of a text stream, whatever ends them, and without a byte order mark. */
#pragma once

#include "import/importer.h"

struct line_reader {
    struct byte_stream *stream;
    struct import_task *task; /* for progress; may be NULL */
    struct error *error;
    char ending;

    /* Of the latest line. */
    uint64_t number;
    size_t length;
    bool is_cut; /* the stream ends inside it, or it is longer than the window and goes on */
};

struct line_reader line_reader_open(struct byte_stream *stream, struct import_task *task,
                                    struct error *error);

/* The next line, writable and valid until the next call. NULL at the end, after a failure, or
 * when another rank has failed. */
char *line_reader_next(struct line_reader *reader);

/* Whether the lines ran out because the stream ended. */
bool line_reader_is_complete(const struct line_reader *reader);

/* Sets the error, with the file and the line put before it. Returns false. */
PRINTF_LIKE(2) bool line_reader_fail(const struct line_reader *reader, const char *format, ...);

/* For recognising a format: copies of the non-empty lines of the stream's first window. */
struct line_peeker {
    struct span rest;
    struct buffer line;
    size_t count; /* of the lines so far */
};

struct line_peeker line_peeker_open(const struct byte_stream *stream);
/* Valid until the next call; NULL at the end. */
char *line_peeker_next(struct line_peeker *peeker);
void line_peeker_close(struct line_peeker *peeker);
