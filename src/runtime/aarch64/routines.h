/* The code that all blocks share. */
#pragma once

#include "runtime/aarch64/emitter.h"

/* The routines point IP0 at the state, and the lookup borrows IP1 and this register too. */
enum { LOOKUP_REGISTER = 15 };

/* A block begins with its native address, as the key, and then gives back those three. */
enum { KEY_SIZE = 8, LANDING_SIZE = KEY_SIZE + 3 * INSTRUCTION_SIZE };

struct routines {
    const uint8_t *start;
    const uint8_t *to_dispatcher; /* with IP0 and IP1 borrowed */
    const uint8_t *lookup;        /* with the native state, and `target` set */
};

extern struct routines shared_routines;
