/* A translated block, as the recorder needs to know it.
 *
 * A run of the block logs some registers into numbered slots, of one word each. Slot 0 is the run's
 * head, and stands for the value 0. The shape says how to get the accesses from the slots. */
#pragma once

#include "trace/trace_format.h"

enum { MOST_SHAPE_INSTRUCTIONS = 128, MOST_SLOTS = 512 };

/* A site's address is its slot's value plus its displacement. */
enum site_form {
    SITE_PLAIN,
    SITE_MASKED,   /* the elements lie in a row, and a mask enables each */
    SITE_PACKED,   /* as many elements lie in a row as the mask enables */
    SITE_GATHERED, /* each element that the mask enables has an index, which adds to the address */
    SITE_STRING,   /* elements follow each other until the first site's address is at `end_slot` */
};

struct shaped_site {
    uint64_t displacement;
    uint16_t slot;
    uint16_t size; /* of one element */
    uint8_t kind;  /* enum access_kind */
    uint8_t form;  /* enum site_form */
    uint8_t elements;

    uint16_t mask_slot;
    uint16_t index_slot;
    uint16_t end_slot;
    uint8_t mask_bits;    /* for each element */
    uint8_t deciding_bit; /* among those */
    uint8_t index_size;   /* in bytes */
    uint8_t index_step;   /* from one index to the next */
    uint8_t has_unsigned_indexes;
    uint8_t index_scale;
};

struct shaped_instruction {
    uint8_t length;
    uint8_t branch; /* enum branch_kind */
    uint8_t sites;
};

struct shape {
    uint64_t address;
    uint32_t block;
    uint16_t slots;
    uint16_t site_count;
    uint32_t instruction_count;

    /* If it ends with a call or a return: their sum is the word below the caller's stack pointer.
     * Otherwise the slot is 0. */
    uint16_t stack_slot;
    int16_t stack_shift;
};

/* The most accesses that one execution of a site makes, strings aside. */
static inline unsigned most_accesses(enum site_form form, unsigned elements)
{
    if (form == SITE_GATHERED)
        return elements;
    return form == SITE_MASKED ? (elements + 1) / 2 : 1;
}
