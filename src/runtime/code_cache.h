/* The translations of a process. None is ever removed, so no thread can lose the code that it is
 * in. Unless it says otherwise, a function needs the process's lock. */
#pragma once

#include "runtime/machine.h"

/* Does nothing if the cache is there. False, with an obstacle, if it cannot be made. */
bool code_cache_create(const struct machine_state *state, void (*dispatch)(void));

/* For a forked child, whose blocks the recorder does not know. */
void code_cache_destroy(void);

/* The translation of the code at an address. NULL, with an obstacle, if there can be none. */
const struct translation *code_cache_find(uint64_t address);

/* Lets an exit, or indirect jumps if its number is 0, lead straight to a block. */
void code_cache_link(uint32_t exit, const struct translation *to);

/* These retire the blocks in a range, and those whose native code has changed. */
void code_cache_retire(uint64_t start, uint64_t end);
void code_cache_check(void);

/* These need no lock. Block 0 has the routines. The second returns NULL for native code. */
const struct translation *code_cache_block(uint32_t number);
const struct translation *code_cache_block_at(uint64_t pc, uint32_t *number);
