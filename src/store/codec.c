#include "store/codec.h"

#include "base/error.h"
#include "base/number.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "rows are stored as they lie in memory");

enum { DEFLATE_LEVEL = 2, ZLIB_HEADER_SIZE = 2, WORD = sizeof(uint64_t) };

/* On these mostly zero planes ISA-L deflates fastest, and libdeflate inflates fastest. */
struct compressor {
    struct isal_zstream stream;
    uint8_t scratch[ISAL_DEF_LVL2_DEFAULT];
};

/* With a constant `width`, compilers turn these two loops into vector packs and unpacks. */
static inline void split_bytes(const uint8_t *restrict values, size_t count, size_t width,
                               uint8_t *restrict planes, size_t stride)
{
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            planes[byte * stride + i] = values[i * width + byte];
}

static inline void join_bytes(const uint8_t *restrict planes, size_t stride,
                              uint8_t *restrict values, size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            values[i * width + byte] = planes[byte * stride + i];
}

HOT_LOOP static void shuffle(struct codec *codec, struct chunk_shape shape, const void *rows,
                             size_t count)
{
    uint8_t *planes = codec->planes.items;
    size_t words = shape.row_size / WORD;
    if (shape.row_size == 1)
        memcpy(planes, rows, count);
    else if (shape.row_size == sizeof(uint32_t))
        split_bytes(rows, count, sizeof(uint32_t), planes, shape.rows);

    for (size_t word = 0; word < words; word++) {
        const void *column = rows;
        if (words > 1) {
            column = ARRAY_RESERVE(&codec->column, count);
            for (size_t i = 0; i < count; i++)
                codec->column.items[i] = ((const uint64_t *)rows)[i * words + word];
        }
        split_bytes(column, count, WORD, planes + word * WORD * shape.rows, shape.rows);
    }
    for (size_t plane = 0; plane < shape.row_size; plane++)
        memset(planes + plane * shape.rows + count, 0, shape.rows - count);
}

HOT_LOOP static void unshuffle(struct codec *codec, struct chunk_shape shape, void *rows,
                               size_t count)
{
    const uint8_t *planes = codec->planes.items;
    size_t words = shape.row_size / WORD;
    if (shape.row_size == 1)
        memcpy(rows, planes, count);
    else if (shape.row_size == sizeof(uint32_t))
        join_bytes(planes, shape.rows, rows, count, sizeof(uint32_t));

    for (size_t word = 0; word < words; word++) {
        void *column = words > 1 ? ARRAY_RESERVE(&codec->column, count) : rows;
        join_bytes(planes + word * WORD * shape.rows, shape.rows, column, count, WORD);
        for (size_t i = 0; words > 1 && i < count; i++)
            ((uint64_t *)rows)[i * words + word] = codec->column.items[i];
    }
}

void codec_encode(struct codec *codec, struct chunk_shape shape, const void *rows, size_t count)
{
    size_t size = shape.rows * shape.row_size;
    if (!codec->compressor)
        codec->compressor = allocate(1, sizeof *codec->compressor);
    ARRAY_RESERVE(&codec->planes, size);
    ARRAY_RESERVE(&codec->stored, 2 * size);
    shuffle(codec, shape, rows, count);

    struct isal_zstream *stream = &codec->compressor->stream;
    isal_deflate_stateless_init(stream);
    stream->level = DEFLATE_LEVEL;
    stream->level_buf = codec->compressor->scratch;
    stream->level_buf_size = sizeof codec->compressor->scratch;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = codec->planes.items;
    stream->avail_in = (uint32_t)size;
    stream->next_out = codec->stored.items;
    stream->avail_out = (uint32_t)(2 * size);
    if (isal_deflate_stateless(stream) != COMP_OK)
        fatal("error: the ISA-L library failed to compress a chunk; reinstall it");
    codec->stored.count = stream->total_out;
}

bool codec_decode(struct codec *codec, struct chunk_shape shape, bool verify, void *rows,
                  size_t count)
{
    size_t size = shape.rows * shape.row_size;
    const struct buffer *stored = &codec->stored;
    if (stored->count < ZLIB_HEADER_SIZE)
        return false;
    if (!codec->decompressor)
        codec->decompressor = require_memory(libdeflate_alloc_decompressor());
    ARRAY_RESERVE(&codec->planes, size);
    enum libdeflate_result result =
        verify
            ? libdeflate_zlib_decompress(codec->decompressor, stored->items, stored->count,
                                         codec->planes.items, size, NULL)
            : libdeflate_deflate_decompress(codec->decompressor, stored->items + ZLIB_HEADER_SIZE,
                                            stored->count - ZLIB_HEADER_SIZE, codec->planes.items,
                                            size, NULL);
    if (result != LIBDEFLATE_SUCCESS)
        return false;
    unshuffle(codec, shape, rows, count);
    return true;
}

void codec_free(struct codec *codec)
{
    free(codec->compressor);
    libdeflate_free_decompressor(codec->decompressor);
    free(codec->planes.items);
    free(codec->stored.items);
    free(codec->column.items);
}
