/* Finds the iterations of a loop that touch the very lines of the iteration before.
 *
 * Touching the same lines in the same order again leaves an LRU order as it was. So all such steady
 * iterations in a row have the same hits, misses and reuse distances, and can be counted at once.
 */
#pragma once

#include "decode/batch.h"

/* Where in a line an address lies repeats after this many iterations, whatever the stride. */
enum { STEADY_PERIOD = 64 };

/* Start with the first member set. */
struct steady_finder {
    uint64_t line_size;
    uint64_t crossings[STEADY_PERIOD][STEADY_PERIOD]; /* by stride and offset; 0 until needed */
};

/* Bit n is set unless the address is sure to be in the line of the iteration before, in each
 * iteration whose number is n modulo STEADY_PERIOD. Or together those of all of a loop's sites. */
uint64_t steady_crossings(struct steady_finder *finder, uint64_t address, uint64_t stride);

/* How many iterations right after this one are steady, if the loop goes on that long. */
static inline uint64_t steady_after(uint64_t crossings, uint64_t iteration)
{
    unsigned next = (iteration + 1) % STEADY_PERIOD;
    uint64_t ahead = crossings >> next | crossings << (STEADY_PERIOD - next) % STEADY_PERIOD;
    return ahead ? (uint64_t)__builtin_ctzll(ahead) : UINT32_MAX;
}
