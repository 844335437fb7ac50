#include "import/decompressor.h"

#include "base/memory.h"

#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <string.h>
#include <zstd.h>

static void advance(struct span *span, size_t used)
{
    span->bytes += used;
    span->size -= used;
}

/* ISA-L, because it streams, which libdeflate does not, and inflates far faster than zlib. */
static void *create_inflater(uint32_t wrapper)
{
    struct inflate_state *state = allocate(1, sizeof *state);
    isal_inflate_init(state);
    state->crc_flag = wrapper;
    return state;
}

static void *create_gzip(void)
{
    return create_inflater(ISAL_GZIP);
}

static void *create_deflate(void)
{
    return create_inflater(ISAL_GZIP_NO_HDR);
}

static enum step_result step_inflate(void *context, struct span *input, struct span *output)
{
    struct inflate_state *state = context;
    if (state->block_state == ISAL_BLOCK_FINISH) {
        uint32_t wrapper = state->crc_flag;
        isal_inflate_reset(state);
        state->crc_flag = wrapper;
    }
    state->next_in = input->bytes;
    state->avail_in = (uint32_t)input->size;
    state->next_out = output->bytes;
    state->avail_out = (uint32_t)output->size;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        return STEP_DAMAGED;
    advance(input, input->size - state->avail_in);
    advance(output, output->size - state->avail_out);
    return state->block_state == ISAL_BLOCK_FINISH ? STEP_FRAME_END : STEP_MORE;
}

uint32_t deflate_output_crc32(const void *state)
{
    return ((const struct inflate_state *)state)->crc;
}

static void *create_lz4(void)
{
    LZ4F_dctx *state = NULL;
    LZ4F_createDecompressionContext(&state, LZ4F_VERSION);
    return require_memory(state);
}

static void destroy_lz4(void *state)
{
    LZ4F_freeDecompressionContext(state);
}

static enum step_result step_lz4(void *state, struct span *input, struct span *output)
{
    size_t consumed = input->size;
    size_t produced = output->size;
    size_t hint = LZ4F_decompress(state, output->bytes, &produced, input->bytes, &consumed, NULL);
    if (LZ4F_isError(hint))
        return STEP_DAMAGED;
    advance(input, consumed);
    advance(output, produced);
    return hint == 0 ? STEP_FRAME_END : STEP_MORE;
}

static void *create_zstd(void)
{
    return require_memory(ZSTD_createDStream());
}

static void destroy_zstd(void *state)
{
    ZSTD_freeDStream(state);
}

static enum step_result step_zstd(void *state, struct span *input, struct span *output)
{
    ZSTD_inBuffer in = {.src = input->bytes, .size = input->size};
    ZSTD_outBuffer out = {.dst = output->bytes, .size = output->size};
    size_t hint = ZSTD_decompressStream(state, &out, &in);
    if (ZSTD_isError(hint))
        return STEP_DAMAGED;
    advance(input, in.pos);
    advance(output, out.pos);
    return hint == 0 ? STEP_FRAME_END : STEP_MORE;
}

const struct decompressor deflate_decompressor = {
    "deflate", "", 0, create_deflate, free, step_inflate,
};

static const struct decompressor decompressors[] = {
    {"gzip", "\x1f\x8b", 2, create_gzip, free, step_inflate},
    {"lz4", "\x04\x22\x4d\x18", 4, create_lz4, destroy_lz4, step_lz4},
    {"zstd", "\x28\xb5\x2f\xfd", 4, create_zstd, destroy_zstd, step_zstd},
    {"xz", "\xfd\x37zXZ", 5, NULL, NULL, NULL},
    {"bzip2", "BZh", 3, NULL, NULL, NULL},
    {"snappy", "\xff\x06\0\0sNaPpY", 10, NULL, NULL, NULL},
};

const struct decompressor *decompressor_for(struct span start)
{
    for (size_t i = 0; i < COUNT_OF(decompressors); i++) {
        const struct decompressor *format = &decompressors[i];
        if (start.size >= format->magic_size &&
            memcmp(start.bytes, format->magic, format->magic_size) == 0)
            return format;
    }
    return NULL;
}
