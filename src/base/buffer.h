/* Byte buffers, and the packing of messages between ranks.
 *
 * Both ends of a message are this program, so unpacking trusts the bytes. Every item is padded to
 * eight bytes, which keeps the arrays inside a message aligned. */
#pragma once

#include "base/array.h"

struct buffer {
    ARRAY_FIELDS(uint8_t);
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);

void pack_u64(struct buffer *buffer, uint64_t value);
void pack_bytes(struct buffer *buffer, const void *bytes, size_t size);
void pack_text(struct buffer *buffer, const char *text);

#define PACK_ARRAY(buffer, array) \
    pack_bytes(buffer, (array)->items, (array)->count * sizeof *(array)->items)

struct unpacker {
    const struct buffer *buffer;
    size_t offset;
};

static inline bool unpack_has_more(const struct unpacker *unpacker)
{
    return unpacker->offset < unpacker->buffer->count;
}

uint64_t unpack_u64(struct unpacker *unpacker);

/* Both results point into the buffer. */
const void *unpack_bytes(struct unpacker *unpacker, size_t *size);
const char *unpack_text(struct unpacker *unpacker);

/* Returns a copy that the caller frees. */
void *unpack_items(struct unpacker *unpacker, size_t item_size, size_t *count);

#define UNPACK_ARRAY(unpacker, array) \
    ((array)->items = unpack_items(unpacker, sizeof *(array)->items, &(array)->count), \
     (array)->capacity = (array)->count)
