/* Streaming decompression, behind one interface. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint8_t *bytes;
    size_t size;
};

enum step_result { STEP_MORE, STEP_FRAME_END, STEP_DAMAGED };

struct decompressor {
    const char *name;
    const char *magic;
    size_t magic_size;
    void *(*create)(void); /* NULL for a format that is recognised only to be named */
    void (*destroy)(void *state);
    /* Advances both spans past what it used. After a frame's end it starts on the next. */
    enum step_result (*step)(void *state, struct span *input, struct span *output);
};

/* NULL for data that is not compressed. */
const struct decompressor *decompressor_for(struct span start);

/* A bare deflate stream, as in a zip member. */
extern const struct decompressor deflate_decompressor;
uint32_t deflate_output_crc32(const void *state);
