/* HDF5's shuffle and deflate filters, done by hand for speed. The bytes are the stock filters'. */
#pragma once

#include "base/buffer.h"

/* Scratch space. A zeroed codec is ready for use. */
struct codec {
    struct compressor *compressor;
    struct libdeflate_decompressor *decompressor;
    struct buffer planes;
    struct buffer stored; /* a chunk as the file holds it */
    struct u64_array column;
};

struct chunk_shape {
    size_t row_size; /* 1, 4, or a multiple of 8 */
    size_t rows;
};

/* Encodes `count` rows, padded with zeros to a whole chunk, into `codec->stored`. */
void codec_encode(struct codec *codec, struct chunk_shape shape, const void *rows, size_t count);

/* Decodes the first `count` rows of `codec->stored`. False if the chunk is damaged.
 * A caller with a checksum of its own can skip the one in the zlib stream. */
bool codec_decode(struct codec *codec, struct chunk_shape shape, bool verify, void *rows,
                  size_t count);

void codec_free(struct codec *codec);
