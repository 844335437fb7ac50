/* A chunk's tracks as a part holds them: each with a checksum, and deflated if that pays.
 * Private to this folder. */
#pragma once

#include "chunk/tracks.h"

/* A zeroed one is ready for use. */
struct track_codec {
    struct track_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
    struct buffer stored;
    struct {
        unsigned length;
        unsigned left;
    } rests[TRACK_KIND_COUNT]; /* chunks for which deflate is not tried, after it did not pay */
};

/* No track of a sound chunk is longer. */
enum { LONGEST_TRACK = 32 * CHUNK_ADDRESSES };

/* Leaves the tracks in `codec->stored`, and their sizes in the row. */
void tracks_store(struct track_codec *codec, const struct chunk_tracks *tracks,
                  struct chunk_row *row);

/* False if the bytes are damaged. */
bool track_load(struct track_codec *codec, const uint8_t *stored, size_t size,
                struct buffer *track);

void track_codec_free(struct track_codec *codec);
