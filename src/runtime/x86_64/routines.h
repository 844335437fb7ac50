/* The code that all translations share. machine_write_routines fills this in. */
#pragma once

#include <stdint.h>

struct routines {
    const uint8_t *start;
    const uint8_t *to_dispatcher; /* with all registers native, and `exit` set */
    const uint8_t *lookup;        /* with a native address in `target` and in the borrowed rcx */
};

extern struct routines shared_routines;

/* A translation's entry follows its key, which is its address negated. */
enum { KEY_SIZE = sizeof(uint64_t) };
