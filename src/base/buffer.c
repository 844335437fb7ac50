#include "base/buffer.h"

#include <string.h>

static size_t padding_after(size_t size)
{
    return (8 - size % 8) % 8;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    ARRAY_RESERVE(buffer, buffer->count + size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void pack_u64(struct buffer *buffer, uint64_t value)
{
    buffer_append(buffer, &value, sizeof value);
}

void pack_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    static const uint8_t zeros[8];
    pack_u64(buffer, size);
    buffer_append(buffer, bytes, size);
    buffer_append(buffer, zeros, padding_after(size));
}

void pack_text(struct buffer *buffer, const char *text)
{
    pack_bytes(buffer, text, strlen(text) + 1);
}

uint64_t unpack_u64(struct unpacker *unpacker)
{
    uint64_t value;
    memcpy(&value, unpacker->buffer->items + unpacker->offset, sizeof value);
    unpacker->offset += sizeof value;
    return value;
}

const void *unpack_bytes(struct unpacker *unpacker, size_t *size)
{
    *size = unpack_u64(unpacker);
    const void *bytes = unpacker->buffer->items + unpacker->offset;
    unpacker->offset += *size + padding_after(*size);
    return bytes;
}

const char *unpack_text(struct unpacker *unpacker)
{
    size_t size;
    return unpack_bytes(unpacker, &size);
}

void *unpack_items(struct unpacker *unpacker, size_t item_size, size_t *count)
{
    size_t size;
    const void *bytes = unpack_bytes(unpacker, &size);
    *count = size / item_size;
    return memcpy(allocate(size, 1), bytes, size);
}
