/* A small generator, so that every run of a workload touches the same places. */
#pragma once

#include <stdint.h>

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1;
    return (uint32_t)(*state >> 33);
}
