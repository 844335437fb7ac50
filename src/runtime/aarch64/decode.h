/* Decodes as much of the native code as one block can take. */
#pragma once

#include "runtime/aarch64/instruction.h"
#include "runtime/machine.h"

/* A translation borrows so many registers, which its block must leave alone. */
enum { BORROWED_REGISTERS = 3 };

struct native_block {
    size_t count; /* 0 if the first instruction cannot be translated */
    uint32_t used;
    /* If the block ends with an exclusive pair: where its load is, and the one conditional branch
     * that may lie between the two. Each is SIZE_MAX if there is none. */
    size_t pair_start;
    size_t pair_exit;
    struct native_instruction instructions[MOST_SHAPE_INSTRUCTIONS];
};

void decode_block(struct native_block *block, uint64_t address, uint64_t end);
