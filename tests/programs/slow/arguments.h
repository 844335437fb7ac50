/* Each program takes a size and a number of repeats. With FIXED, it follows its advice. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

static inline size_t argument(char **arguments, int position)
{
    return strtoul(arguments[position], NULL, 10);
}

static inline size_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* Keeps the compiler from joining or dropping repeats. */
static inline void use(const void *data)
{
    __asm__ volatile("" : : "r"(data) : "memory");
}
