/* The loads and stores of the base instruction set and of NEON. Those with memory tags or with an
 * authenticated address, the copying instructions, and those of 64 bytes run natively. */
#include "runtime/aarch64/accesses.h"

enum { BIT_LOADS = 22, BIT_VECTOR = 26 };

static enum access_kind load_or_store(uint32_t word)
{
    return has_bit(word, BIT_LOADS) ? ACCESS_LOAD : ACCESS_STORE;
}

static bool decode_literal(struct native_instruction *native)
{
    static const struct {
        uint32_t load;
        unsigned size;
    } forms[2][4] = {
        {{0xb9400000, 4}, {0xf9400000, 8}, {0xb9800000, 4}, {0xf9800000, 1}}, /* w, x, sw, prfm */
        {{0xbd400000, 4}, {0xfd400000, 8}, {0x3dc00000, 16}},                 /* s, d, q */
    };
    uint32_t word = native->word;
    unsigned size = forms[has_bit(word, BIT_VECTOR)][field(word, 31, 30)].size;
    native->role = ROLE_LITERAL;
    native->target = native->address + (uint64_t)(signed_field(word, 23, 5) * INSTRUCTION_SIZE);
    native->word = forms[has_bit(word, BIT_VECTOR)][field(word, 31, 30)].load | field(word, 4, 0);
    native->used = register_bit(field(word, 4, 0));
    native->access = access_at_base(word, size == 1 ? ACCESS_PREFETCH : ACCESS_LOAD, size,
                                    (int64_t)native->target);
    native->access.base = NO_REGISTER;
    return size > 0;
}

/* Exclusive and ordered accesses, and compare-and-swap. */
static bool decode_synchronizing(struct native_instruction *native)
{
    uint32_t word = native->word;
    bool is_ordered = has_bit(word, 23);
    bool is_pair = !is_ordered && has_bit(word, 21);
    bool swaps = has_bit(word, 21) && (is_ordered || !has_bit(word, 31));
    unsigned size = is_pair ? 8U << field(word, 30, 30) : 1U << field(word, 31, 30);
    native->access = access_at_base(word, swaps ? ACCESS_MODIFY : load_or_store(word), size, 0);
    native->used |= register_bit(field(word, 14, 10)) | register_bit(field(word, 20, 16));
    if (swaps && is_pair)
        native->used |= register_bit(field(word, 4, 0) + 1) | register_bit(field(word, 20, 16) + 1);
    if (!swaps && !is_ordered)
        native->role = has_bit(word, BIT_LOADS) ? ROLE_EXCLUSIVE_LOAD : ROLE_EXCLUSIVE_STORE;
    return true;
}

static bool decode_pair(struct native_instruction *native)
{
    enum { NON_TEMPORAL, POST_INDEXED };
    uint32_t word = native->word;
    unsigned width = field(word, 31, 30);
    unsigned mode = field(word, 24, 23);
    bool is_vector = has_bit(word, BIT_VECTOR);
    unsigned size = 4U << (is_vector ? width : width / 2);
    enum access_kind kind = load_or_store(word);
    bool stores_tag = !is_vector && width == 1 && kind == ACCESS_STORE;
    if (mode == NON_TEMPORAL && kind == ACCESS_STORE)
        kind = ACCESS_STREAMING_STORE;
    native->access = access_at_base(word, kind, 2 * size,
                                    mode == POST_INDEXED ? 0 : signed_field(word, 21, 15) * size);
    native->used |= is_vector ? 0 : register_bit(field(word, 14, 10));
    return width != 3 && !stores_tag;
}

static bool decode_atomic(struct native_instruction *native)
{
    enum { SWAP = 8, LOAD_ACQUIRE = 12 };
    uint32_t word = native->word;
    unsigned operation = field(word, 15, 12);
    native->access = access_at_base(word, operation == LOAD_ACQUIRE ? ACCESS_LOAD : ACCESS_MODIFY,
                                    1U << field(word, 31, 30), 0);
    native->used |= register_bit(field(word, 20, 16));
    return !has_bit(word, BIT_VECTOR) && (operation <= SWAP || operation == LOAD_ACQUIRE);
}

static enum access_kind kind_of_single(uint32_t word)
{
    unsigned operation = field(word, 23, 22);
    if (has_bit(word, BIT_VECTOR) || operation < 2)
        return load_or_store(word);
    return field(word, 31, 30) == 3 ? ACCESS_PREFETCH : ACCESS_LOAD;
}

static bool decode_single(struct native_instruction *native)
{
    enum { ATOMIC = 0, POST_INDEXED = 1, REGISTER_OFFSET = 2 };
    uint32_t word = native->word;
    unsigned scale = has_bit(word, BIT_VECTOR) && has_bit(word, 23) ? 4 : field(word, 31, 30);
    unsigned mode = field(word, 11, 10);
    int64_t displacement = 0;
    if (has_bit(word, 24))
        displacement = (int64_t)field(word, 21, 10) << scale;
    else if (!has_bit(word, 21) && mode != POST_INDEXED)
        displacement = signed_field(word, 20, 12);
    native->access = access_at_base(word, kind_of_single(word), 1U << scale, displacement);
    if (has_bit(word, 24) || !has_bit(word, 21))
        return true;
    if (mode == ATOMIC)
        return decode_atomic(native);
    add_index(&native->access, word, field(word, 15, 13), has_bit(word, 12) ? scale : 0);
    native->used |= register_bit(field(word, 20, 16));
    return mode == REGISTER_OFFSET;
}

/* ld1 to ld4 and st1 to st4, of whole registers or of one element in each. */
static bool decode_structures(struct native_instruction *native)
{
    static const uint8_t registers[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    enum { WORDS = 2, REPLICATED = 3 };
    uint32_t word = native->word;
    unsigned size = registers[field(word, 15, 12)] * (has_bit(word, 30) ? 16U : 8U);
    if (has_bit(word, 24)) {
        unsigned scale = field(word, 15, 14);
        if (scale == REPLICATED)
            scale = field(word, 11, 10);
        else if (scale == WORDS)
            scale += field(word, 10, 10);
        size = (2 * field(word, 13, 13) + field(word, 21, 21) + 1) << scale;
    }
    native->access = access_at_base(word, load_or_store(word), size, 0);
    native->used |= has_bit(word, 23) ? register_bit(field(word, 20, 16)) : 0;
    return size > 0;
}

bool decode_load_or_store(struct native_instruction *native)
{
    uint32_t word = native->word;
    native->used = register_bit(field(word, 9, 5)) |
                   (has_bit(word, BIT_VECTOR) ? 0 : register_bit(field(word, 4, 0)));
    if ((word & 0x3a000000) == 0x38000000)
        return decode_single(native);
    if ((word & 0x3a000000) == 0x28000000)
        return decode_pair(native);
    if ((word & 0x3b000000) == 0x18000000)
        return decode_literal(native);
    if ((word & 0x3f000000) == 0x08000000)
        return decode_synchronizing(native);
    if ((word & 0xbe000000) == 0x0c000000)
        return decode_structures(native);
    if ((word & 0x3f200c00) != 0x19000000)
        return false;
    /* ldapur and stlur */
    native->access = access_at_base(word, field(word, 23, 22) ? ACCESS_LOAD : ACCESS_STORE,
                                    1U << field(word, 31, 30), signed_field(word, 20, 12));
    return true;
}
