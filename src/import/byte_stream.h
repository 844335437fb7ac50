/* The decompressed bytes of a file, a pipe or a zip member, seen through a window of fixed size.
 *
 *     do { use and consume some of stream->window; } while (stream_refill(stream, error));
 */
#pragma once

#include "base/error.h"
#include "import/decompressor.h"

enum {
    STREAM_WINDOW = 128 << 10,
    STREAM_SLACK = 16, /* bytes past the window that a reader may read or overwrite */
};

struct byte_stream {
    const char *path;
    char *where;        /* the path, and the member if there is one */
    struct span window; /* not yet consumed */
    uint64_t consumed;  /* of this member */
    uint64_t members;   /* 1 unless it is a zip */
    uint64_t member;
    uint64_t stored_size; /* of the whole file; 0 for a pipe */
    uint64_t stored_read; /* for progress */
    const char *member_name;
    struct stream_source *source;
};

/* Both leave the first member's start in the window, and need stream_close even after a failure.
 * The second takes over the descriptor. The path "-" is standard input. */
bool stream_open(struct byte_stream *stream, const char *path, struct error *error);
bool stream_open_descriptor(struct byte_stream *stream, int descriptor, const char *name,
                            struct error *error);

bool stream_select_member(struct byte_stream *stream, uint64_t member, struct error *error);

/* Extends the window. Returns false if nothing was added: at the member's end, or on failure. */
bool stream_refill(struct byte_stream *stream, struct error *error);

static inline void stream_consume(struct byte_stream *stream, size_t size)
{
    stream->window.bytes += size;
    stream->window.size -= size;
    stream->consumed += size;
}

bool stream_is_compressed(const struct byte_stream *stream);
void stream_close(struct byte_stream *stream);
