#include "import/drmemtrace/patterns.h"

#include "import/drmemtrace/format.h"

enum { SLOT_BITS = 15, MOST_PATTERN_BYTES = 8 << 20 };

typedef uint32_t words __attribute__((vector_size(32)));

/* In a pattern, this word matches any. Records that must hold it are not learnt. */
#define ANY_WORD UINT32_C(0xa5a5a5a5)

struct __attribute__((packed)) pattern_site {
    uint64_t base;
    uint32_t record; /* in bytes from the first */
};

/* In the memory it is followed by the records, filled up to whole vectors, and by the sites. */
struct pattern {
    struct settled_block block;
    bool ends_in_branch;
};

/* Direct-mapped by a block's address. */
struct pattern_slot {
    uint32_t size;      /* of the records */
    uint32_t places[2]; /* in the memory, plus 1; by whether the last record is an untaken jump */
};

static inline struct pattern_slot *slot_for(struct pattern_slot *slots, uint64_t address)
{
    return &slots[address * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS)];
}

static inline size_t whole_vectors(size_t size)
{
    return (size + sizeof(words) - 1) / sizeof(words) * sizeof(words);
}

static bool is_plain(const struct patterns *patterns, struct record record)
{
    if (record.type == DR_MARKER)
        return record.size == DR_MARKER_BRANCH_TARGET;
    struct meaning meaning = patterns->meanings[record.type];
    return meaning.category == IS_ACCESS || (meaning.category == IS_INSTRUCTION && record.size > 0);
}

/* Returns room for a pattern at the memory's end. When that is full, all are forgotten. */
static struct pattern *make_room(struct patterns *patterns, size_t size)
{
    if (patterns->memory.count + size > MOST_PATTERN_BYTES) {
        free(patterns->slots);
        patterns->slots = NULL;
        patterns->memory.count = 0;
    }
    if (!patterns->slots)
        patterns->slots = allocate(1 << SLOT_BITS, sizeof *patterns->slots);
    ARRAY_RESERVE(&patterns->memory, patterns->memory.count + size);
    return (void *)(patterns->memory.items + patterns->memory.count);
}

static bool can_be_learnt(const struct patterns *patterns, struct span records)
{
    for (size_t at = 0; at < records.size; at += patterns->record_size) {
        struct record record = load_record(records.bytes + at, patterns->record_size);
        if (!is_plain(patterns, record) || (uint32_t)record.value == ANY_WORD ||
            record.value >> 32 == ANY_WORD)
            return false;
    }
    return records.size < MAX_BLOCK_REFERENCES * patterns->record_size;
}

void patterns_learn(struct patterns *patterns, struct span records)
{
    size_t record_size = patterns->record_size;
    struct settled_block block;
    const uint64_t *bases;
    if (!can_be_learnt(patterns, records) ||
        !builder_settled_block(patterns->builder, &block, &bases))
        return;
    size_t size = sizeof(struct pattern) + whole_vectors(records.size) +
                  block.sites * sizeof(struct pattern_site);
    size += -size % _Alignof(struct pattern);
    struct pattern *pattern = make_room(patterns, size);
    uint8_t *expected = (uint8_t *)(pattern + 1);
    struct pattern_site *site = (void *)(expected + whole_vectors(records.size));
    pattern->block = block;
    memset(expected, (uint8_t)ANY_WORD, whole_vectors(records.size));
    struct record record = {0};
    for (size_t at = 0; at < records.size; at += record_size) {
        record = load_record(records.bytes + at, record_size);
        struct meaning meaning = patterns->meanings[record.type];
        bool is_instruction = meaning.category == IS_INSTRUCTION;
        memcpy(expected + at, records.bytes + at, is_instruction ? record_size : RECORD_HEAD_SIZE);
        if (is_instruction)
            pattern->ends_in_branch = meaning.kind > BRANCH_UNKNOWN;
        if (meaning.category == IS_ACCESS)
            *site++ = (struct pattern_site){*bases++, (uint32_t)at};
    }

    struct pattern_slot *slot =
        slot_for(patterns->slots, load_record(records.bytes, record_size).value);
    if (slot->size != records.size)
        *slot = (struct pattern_slot){.size = (uint32_t)records.size};
    slot->places[record.type == DR_UNTAKEN_JUMP] = (uint32_t)patterns->memory.count + 1;
    patterns->memory.count += size;
}

/* Reads whole vectors. */
static inline bool records_match(const uint8_t *records, const uint8_t *expected, size_t size)
{
    typedef uint64_t quarters __attribute__((vector_size(sizeof(words))));
    words differences = {0};
    for (size_t at = 0; at < size; at += sizeof(words)) {
        words found;
        words wanted;
        memcpy(&found, records + at, sizeof found);
        memcpy(&wanted, expected + at, sizeof wanted);
        differences |= (found ^ wanted) & (words)(wanted != ANY_WORD);
    }
    quarters parts = (quarters)differences;
    return (parts[0] | parts[1] | parts[2] | parts[3]) == 0;
}

static inline bool ends_before(const struct patterns *patterns, const struct pattern *pattern,
                               struct record next)
{
    return next.type < DR_TYPE_COUNT && patterns->meanings[next.type].category == IS_INSTRUCTION &&
           (pattern->ends_in_branch || next.value != pattern->block.next_address);
}

__attribute__((always_inline)) static inline size_t
replay(const struct patterns *patterns, struct span records, size_t record_size, unsigned tag_bits)
{
    struct trace_builder *builder = patterns->builder;
    const uint8_t *at = records.bytes;
    const uint8_t *end = at + records.size;
    const struct pattern_slot *slot = slot_for(patterns->slots, load_record(at, record_size).value);
    while (slot->size > 0 && slot->size + sizeof(words) <= (size_t)(end - at)) {
        size_t size = slot->size;
        struct record last = load_record(at + size - record_size, record_size);
        struct record next = load_record(at + size, record_size);
        uint32_t place = slot->places[last.type == DR_UNTAKEN_JUMP];
        if (place == 0)
            break;
        const struct pattern *pattern = (const void *)(patterns->memory.items + place - 1);
        const uint8_t *expected = (const uint8_t *)(pattern + 1);
        slot = slot_for(patterns->slots, next.value);
        __builtin_prefetch(slot);
        if (!records_match(at, expected, size) || !ends_before(patterns, pattern, next) ||
            !builder_has_room(builder, pattern->block.sites))
            break;

        const struct pattern_site *sites = (const void *)(expected + whole_vectors(size));
        uint64_t *offsets = builder_add_settled(builder, &pattern->block);
        uint64_t address = 0;
        for (size_t i = 0, count = pattern->block.sites; i < count; i++) {
            address = without_tag(load_record(at + sites[i].record, record_size).value, tag_bits);
            offsets[i] = address - sites[i].base;
        }
        if (pattern->block.pushes_return_address)
            builder_note_stack(builder, address);
        at += size;
    }
    return (size_t)(at - records.bytes);
}

HOT_LOOP size_t patterns_replay(struct patterns *patterns, struct span records)
{
    if (!patterns->slots)
        return 0;
    if (patterns->record_size == RECORD_SIZE_64 && patterns->tag_bits == 0)
        return replay(patterns, records, RECORD_SIZE_64, 0);
    return replay(patterns, records, patterns->record_size, patterns->tag_bits);
}

void patterns_free(struct patterns *patterns)
{
    free(patterns->slots);
    free(patterns->memory.items);
}
