/* Markup and numbers for the files with a row for each scope, where printf would take most of the
 * time. A piece collects them, and hands them to its stream at once. */
#pragma once

#include "base/digits.h"

#include <stdio.h>

/* No single addition may be longer than the second. */
enum { PIECE_SIZE = 1024, LONGEST_ADDITION = 64 };

struct piece {
    FILE *stream;
    char *end;
    char text[PIECE_SIZE + LONGEST_ADDITION];
};

static inline void piece_begin(struct piece *piece, FILE *stream)
{
    piece->stream = stream;
    piece->end = piece->text;
}

/* Must come before any other use of the stream. The piece can then go on. */
static inline void piece_flush(struct piece *piece)
{
    fwrite_unlocked(piece->text, 1, (size_t)(piece->end - piece->text), piece->stream);
    piece->end = piece->text;
}

static inline void piece_extend(struct piece *piece, char *end)
{
    piece->end = end;
    if (UNLIKELY(end > piece->text + PIECE_SIZE))
        piece_flush(piece);
}

static inline void piece_add(struct piece *piece, const char *markup)
{
    piece_extend(piece, mempcpy(piece->end, markup, strlen(markup)));
}

static inline void piece_add_integer(struct piece *piece, const char *before, uint64_t value)
{
    piece_extend(piece, put_integer(mempcpy(piece->end, before, strlen(before)), value));
}

static inline void piece_add_amount(struct piece *piece, const char *before, uint64_t value,
                                    unsigned decimals)
{
    piece_extend(piece, put_amount(mempcpy(piece->end, before, strlen(before)), value, decimals));
}
