/* The loads and stores of SVE and SVE2. Those that SVE2.1 adds run natively.
 *
 * A scale is the logarithm of a size in bytes. An element may take less room in memory than in its
 * vector, where it also has a bit of the predicate for each byte. */
#include "runtime/aarch64/accesses.h"

enum { WORD_SCALE = 2, DOUBLEWORD_SCALE = 3 };

struct layout {
    enum access_kind kind;
    unsigned memory_scale;
    unsigned vector_scale;
};

static struct access predicated(uint32_t word, struct layout layout, enum site_form form)
{
    struct access access = access_at_base(word, layout.kind, 1U << layout.memory_scale, 0);
    access.site.form = (uint8_t)form;
    access.site.elements = (uint8_t)(vector_length() >> layout.vector_scale);
    access.site.mask_bits = (uint8_t)(1U << layout.vector_scale);
    access.predicate = (uint8_t)field(word, 12, 10);
    return access;
}

/* The elements of a structure lie together, and share a bit of the predicate. */
static struct access contiguous(uint32_t word, struct layout layout, unsigned members,
                                bool is_indexed)
{
    struct access access = predicated(word, layout, SITE_MASKED);
    access.site.size = (uint16_t)(access.site.size * members);
    if (is_indexed)
        add_index(&access, word, WHOLE_INDEX, layout.memory_scale);
    else
        access.site.displacement =
            (uint64_t)(signed_field(word, 19, 16) * access.site.elements * access.site.size);
    return access;
}

/* With one member, these are the non-temporal ones. */
static struct access structures(uint32_t word, enum access_kind kind, bool is_indexed)
{
    unsigned members = field(word, 22, 21) + 1;
    unsigned scale = field(word, 24, 23);
    if (members == 1 && kind == ACCESS_STORE)
        kind = ACCESS_STREAMING_STORE;
    return contiguous(word, (struct layout){kind, scale, scale}, members, is_indexed);
}

/* A load's `dtype` has both scales. Those that extend a sign are inverted. */
static struct layout layout_of_load(unsigned high, unsigned low)
{
    return high <= low ? (struct layout){ACCESS_LOAD, high, low}
                       : (struct layout){ACCESS_LOAD, 3 - high, 3 - low};
}

/* ldr and str of a vector or a predicate. */
static struct access whole_register(uint32_t word, enum access_kind kind)
{
    unsigned size = has_bit(word, 14) ? vector_length() : vector_length() / 8;
    return access_at_base(word, kind, size,
                          (signed_field(word, 21, 16) * 8 + field(word, 12, 10)) * size);
}

enum offsets { UNSIGNED_WORDS, SIGNED_WORDS, DOUBLEWORDS };

static struct access gathered(uint32_t word, struct layout layout, enum offsets offsets,
                              bool is_scaled)
{
    struct access access = predicated(word, layout, SITE_GATHERED);
    access.indexes = (uint8_t)field(word, 20, 16);
    access.site.index_size = offsets == DOUBLEWORDS ? 8 : 4;
    access.site.index_step = (uint8_t)(1U << layout.vector_scale);
    access.site.index_scale = (uint8_t)(is_scaled ? 1U << layout.memory_scale : 1);
    access.site.has_unsigned_indexes = offsets == UNSIGNED_WORDS;
    return access;
}

/* The vector holds addresses, to which a constant or a register adds. */
static struct access from_addresses(uint32_t word, struct layout layout, bool adds_register)
{
    enum offsets addresses = layout.vector_scale == WORD_SCALE ? UNSIGNED_WORDS : DOUBLEWORDS;
    struct access access = gathered(word, layout, addresses, false);
    unsigned addend = field(word, 20, 16);
    access.indexes = (uint8_t)field(word, 9, 5);
    access.base = (uint8_t)(adds_register && addend != ZERO ? addend : NO_REGISTER);
    access.site.displacement = adds_register ? 0 : addend << layout.memory_scale;
    return access;
}

/* What the gathers of words and of doublewords have in common. Their prefetches are not logged. */
static bool decode_gather(uint32_t word, unsigned vector_scale, struct access *access)
{
    enum { PLUS_REGISTER, PLUS_CONSTANT, UNSCALED, SCALED };
    struct layout layout = {ACCESS_LOAD, field(word, 24, 23), vector_scale};
    unsigned mode = field(word, 22, 21);
    unsigned operation = field(word, 15, 13);
    bool is_scaled_bytes =
        layout.memory_scale == 0 && has_bit(word, 21) && (operation < 4 || mode == SCALED);
    if (is_scaled_bytes || (mode == PLUS_REGISTER && operation == 7))
        return true;
    if (operation < 4)
        *access = gathered(word, layout, has_bit(word, 22) ? SIGNED_WORDS : UNSIGNED_WORDS,
                           has_bit(word, 21));
    else if (mode >= UNSCALED)
        *access = gathered(word, layout, DOUBLEWORDS, mode == SCALED);
    else
        *access = from_addresses(word, layout, mode == PLUS_REGISTER);
    return vector_scale == WORD_SCALE || mode != PLUS_REGISTER || operation != 5;
}

/* The class of the gathers of words also has some accesses to a single place. */
static bool decode_word_gather(uint32_t word, struct access *access)
{
    unsigned operation = field(word, 15, 13);
    if (has_bit(word, 22) && operation >= 4) {
        unsigned scale = layout_of_load(field(word, 24, 23), field(word, 14, 13)).memory_scale;
        *access = access_at_base(word, ACCESS_LOAD, 1U << scale, field(word, 21, 16) << scale);
    } else if (field(word, 24, 22) == 6 && operation < 4) {
        *access = whole_register(word, ACCESS_LOAD);
    } else if (field(word, 24, 22) == 7 && operation < 4) {
        *access =
            access_at_base(word, ACCESS_PREFETCH, 1, signed_field(word, 21, 16) * vector_length());
    } else if (field(word, 22, 21) == 0 && operation == 6) {
        *access = access_at_base(word, ACCESS_PREFETCH, 1, 0);
        add_index(access, word, WHOLE_INDEX, field(word, 24, 23));
    } else {
        return decode_gather(word, WORD_SCALE, access);
    }
    return true;
}

/* ld1rq and ld1ro load 16 or 32 bytes, and repeat them. */
static struct access repeated(uint32_t word, bool is_indexed)
{
    unsigned scale = field(word, 24, 23);
    unsigned bytes = has_bit(word, 21) ? 32 : 16;
    struct access access =
        contiguous(word, (struct layout){ACCESS_LOAD, scale, scale}, 1, is_indexed);
    access.site.elements = (uint8_t)(bytes >> scale);
    access.site.displacement = is_indexed ? 0 : (uint64_t)(signed_field(word, 19, 16) * bytes);
    return access;
}

static bool decode_contiguous_load(uint32_t word, struct access *access)
{
    unsigned operation = field(word, 15, 13);
    switch (operation) {
    case 0:
    case 1:
        *access = repeated(word, operation == 0);
        return !has_bit(word, 22) && (operation == 0 || !has_bit(word, 20));
    case 2:
    case 3:
    case 5:
        *access = contiguous(word, layout_of_load(field(word, 24, 23), field(word, 22, 21)), 1,
                             operation != 5);
        return true;
    case 6:
    case 7:
        *access = structures(word, ACCESS_LOAD, operation == 6);
        return operation == 6 || !has_bit(word, 20);
    default:
        return false;
    }
}

static bool decode_scatter(uint32_t word, struct access *access)
{
    unsigned operation = field(word, 15, 13);
    bool has_words = has_bit(word, operation == 5 ? 21 : 22) && has_bit(word, 22);
    struct layout layout = {ACCESS_STORE, field(word, 24, 23),
                            has_words ? WORD_SCALE : DOUBLEWORD_SCALE};
    if (operation == 1 || (operation == 5 && has_bit(word, 22)))
        *access = from_addresses(word, layout, operation == 1);
    else if (operation == 5)
        *access = gathered(word, layout, DOUBLEWORDS, has_bit(word, 21));
    else
        *access = gathered(word, layout, has_bit(word, 14) ? SIGNED_WORDS : UNSIGNED_WORDS,
                           has_bit(word, 21));
    return operation != 1 || !has_bit(word, 21);
}

static bool decode_store(uint32_t word, struct access *access)
{
    unsigned operation = field(word, 15, 13);
    struct layout layout = {ACCESS_STORE, field(word, 24, 23), field(word, 22, 21)};
    if ((operation == 0 || operation == 2) && field(word, 24, 22) == 6) {
        *access = whole_register(word, ACCESS_STORE);
        return true;
    }
    if (operation == 3 || (operation == 7 && has_bit(word, 20))) {
        *access = structures(word, ACCESS_STORE, operation == 3);
        return true;
    }
    if (operation == 2 || operation == 7) {
        *access = contiguous(word, layout, 1, operation == 2);
        return layout.memory_scale <= layout.vector_scale;
    }
    return operation != 0 && decode_scatter(word, access);
}

bool decode_sve_access(struct native_instruction *native)
{
    enum { WORD_GATHERS, CONTIGUOUS_LOADS, DOUBLEWORD_GATHERS, STORES };
    uint32_t word = native->word;
    native->used = register_bit(field(word, 9, 5)) | register_bit(field(word, 20, 16));
    if (vector_length() == 0)
        return false;
    switch (field(word, 30, 29)) {
    case WORD_GATHERS:
        return decode_word_gather(word, &native->access);
    case CONTIGUOUS_LOADS:
        return decode_contiguous_load(word, &native->access);
    case DOUBLEWORD_GATHERS:
        return decode_gather(word, DOUBLEWORD_SCALE, &native->access);
    default:
        return decode_store(word, &native->access);
    }
}
