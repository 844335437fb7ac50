/* Decodes the native instructions of one block. */
#pragma once

#include "runtime/machine.h"
#include "runtime/x86_64/instruction.h"

struct native_block {
    size_t count;
    struct native_instruction instructions[MOST_SHAPE_INSTRUCTIONS];
};

/* It ends with a branch, or before an instruction that cannot be translated. A string stands
 * alone. */
void decode_block(struct native_block *block, uint64_t address,
                  const struct translation_request *request);
