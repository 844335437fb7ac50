/* The kernel knows a restartable sequence by its addresses, so it must run natively. */
#pragma once

#include "runtime/machine.h"

#include <string.h>

/* Whether the instruction at `pc`, which takes this address, names the descriptor of a sequence
 * that follows it. */
static inline bool names_restartable_sequence(uint64_t pc, uint64_t address)
{
    enum { DESCRIPTOR_SIZE = 32, NEARBY = 256 };
    struct {
        uint64_t version_and_flags;
        uint64_t start;
    } descriptor;
    if (address % DESCRIPTOR_SIZE != 0 || !machine_can_read(address))
        return false;
    memcpy(&descriptor, pointer_to(address), sizeof descriptor);
    return descriptor.version_and_flags == 0 && descriptor.start - pc < NEARBY;
}
