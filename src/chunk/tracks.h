/* The four tracks of bytes that make up a chunk. hdf5-schemas/trace-store.md specifies them. */
#pragma once

#include "base/buffer.h"
#include "trace/trace_format.h"

#include <string.h>

/* A word of the order is an entry of the summary. With this bit, the next word is a count. */
enum { LAP_HAS_COUNT = 1 << 15, MOST_ENTRIES = LAP_HAS_COUNT, LONGEST_LAP = UINT16_MAX };

/* The first byte of a column. From COLUMN_ECHO on, it tells how far back the original is. */
enum column_kind { COLUMN_RUNS, COLUMN_PACKED, COLUMN_ECHO };

/* The first byte of a run has three codes, for the lengths of the numbers that follow it. */
enum { RUN_COUNT_SHIFT = 3, RUN_STRIDE_SHIFT = 5, RUN_LENGTH_MASK = 7, RUN_COUNT_MASK = 3 };
enum { RUN_OF_ONE, RUN_SHORT, RUN_LONG, RUN_TO_THE_END };
enum { LONGEST_RUN_CODE = 20 };

static inline unsigned run_number_bytes(unsigned code)
{
    return code + (code == RUN_LENGTH_MASK);
}

static inline unsigned run_count_bytes(unsigned code)
{
    static const uint8_t bytes[] = {[RUN_SHORT] = 1, [RUN_LONG] = 3, [RUN_TO_THE_END] = 0};
    return bytes[code];
}

/* A packed number of more bits than this takes 64, so that one load always holds it. */
enum { WIDEST_PACKING = 56 };

/* This many bytes can be read past the end of a track, so one check for each item is enough. */
enum { TRACK_SLACK = 32 };

/* A chunk's tracks, inflated. A zeroed one is ready for use. */
struct chunk_tracks {
    struct buffer of[TRACK_KIND_COUNT];
};

/* From `first` to before `end`. They lie side by side in the store. */
struct track_range {
    enum track_kind first;
    enum track_kind end;
};

#define ALL_TRACKS ((struct track_range){TRACK_ORDER, TRACK_KIND_COUNT})

static inline uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Sets the length of a track whose bytes are written next, or have been, and zeroes its slack. */
static inline uint8_t *track_resize(struct buffer *track, size_t size)
{
    ARRAY_RESERVE(track, size + TRACK_SLACK);
    memset(track->items + size, 0, TRACK_SLACK);
    track->count = size;
    return track->items;
}

static inline void chunk_tracks_free(struct chunk_tracks *tracks)
{
    for (size_t i = 0; i < TRACK_KIND_COUNT; i++)
        free(tracks->of[i].items);
}
