#include "base/share.h"

#include "base/number.h"

uint32_t share_owner(const struct share *share, uint64_t piece)
{
    wide_uint middle = share->work_before +
                       (wide_uint)share->work * (2 * piece + 1) / (2 * (wide_uint)share->pieces);
    return (uint32_t)(middle * share->ranks / ((wide_uint)share->total_work + 1));
}

uint64_t share_first_piece(const struct share *share, uint32_t rank)
{
    uint64_t low = 0;
    uint64_t high = share->pieces;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (share_owner(share, middle) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
