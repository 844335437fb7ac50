#include "decode/steady.h"

#include "decode/sweep.h"

uint64_t steady_crossings(struct steady_finder *finder, uint64_t address, uint64_t stride)
{
    /* A longer line is taken in pieces, which only makes fewer iterations steady. */
    uint64_t piece = min_u64(finder->line_size, STEADY_PERIOD);
    uint64_t length = stride_length(stride);
    if (length == 0 || length >= piece)
        return length == 0 ? 0 : UINT64_MAX;
    uint64_t offset = (length == stride ? address : ~address) & (piece - 1);
    uint64_t *crossings = &finder->crossings[length][offset];
    if (*crossings == 0)
        for (uint64_t i = 0; i < STEADY_PERIOD; i++)
            *crossings |= (uint64_t)((offset + i * length) % piece < length) << i;
    return *crossings;
}
