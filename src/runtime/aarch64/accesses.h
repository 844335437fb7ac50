/* The memory that an instruction touches. Each function is for one class of encodings, and returns
 * false for an instruction that it does not know. */
#pragma once

#include "runtime/aarch64/instruction.h"

bool decode_load_or_store(struct native_instruction *native);
bool decode_sve_access(struct native_instruction *native);

/* An access at a fixed distance from the register in bits 9 to 5. */
static inline struct access access_at_base(uint32_t word, enum access_kind kind, unsigned size,
                                           int64_t displacement)
{
    return (struct access){
        .site = {.displacement = (uint64_t)displacement,
                 .size = (uint16_t)(kind == ACCESS_PREFETCH ? 1 : size),
                 .kind = (uint8_t)kind,
                 .elements = 1},
        .base = (uint8_t)field(word, 9, 5),
        .index = NO_REGISTER,
    };
}

/* Adds the register in bits 20 to 16 to the address. */
static inline void add_index(struct access *access, uint32_t word, unsigned extension,
                             unsigned shift)
{
    access->index = (uint8_t)field(word, 20, 16);
    access->extension = (uint8_t)extension;
    access->shift = (uint8_t)shift;
}
