/* The executable memory of the process. The recorder hears of each new piece of a file.
 * All but the last function need the process's lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct code_region {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_constant; /* only a system call can change it. Nothing else is translated */
};

/* NULL if no code lies there. The result is valid until the next call. */
const struct code_region *code_map_find(uint64_t address);

/* Unlike code_map_find, these two do not look for new code. Without the lock, the second may be
 * wrong while the map is being read, after which all code is checked anyway. */
const struct code_region *code_map_find_known(uint64_t address);
bool code_map_overlaps(uint64_t start, uint64_t end);

/* The map is read again when it is next needed. After a fork, the recorder knows none of it. */
void code_map_expire(void);
void code_map_reset(void);

/* For code that runs natively, whose changes we do not see: looks at the map now and then. */
void code_map_notice(uint64_t address);

bool is_own_code(uint64_t address);
