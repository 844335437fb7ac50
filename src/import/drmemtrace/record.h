/* One record of a drmemtrace trace. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { RECORD_SIZE_64 = 12, RECORD_SIZE_32 = 8, RECORD_HEAD_SIZE = 4 };

struct record {
    uint16_t type;
    uint16_t size; /* of a marker: its kind */
    uint64_t value;
};

/* What the records that make up nearly all of a trace mean. */
struct meaning {
    enum { IS_OTHER, IS_INSTRUCTION, IS_ACCESS } category : 8;
    uint8_t kind;
};

static inline struct record load_record(const uint8_t *bytes, size_t record_size)
{
    struct record record;
    memcpy(&record.type, bytes, sizeof record.type);
    memcpy(&record.size, bytes + 2, sizeof record.size);
    memcpy(&record.value, bytes + RECORD_HEAD_SIZE, sizeof record.value);
    if (record_size == RECORD_SIZE_32)
        record.value &= UINT32_MAX;
    return record;
}

/* AArch64 ignores an address's top byte, where pointers may carry a tag. */
static inline uint64_t without_tag(uint64_t address, unsigned tag_bits)
{
    return (uint64_t)((int64_t)(address << tag_bits) >> tag_bits);
}
