#include "team/share.h"

#include "base/array.h"
#include "base/number.h"

uint32_t share_owner(const struct share *share, uint64_t piece)
{
    wide_uint middle = share->work_before +
                       (wide_uint)share->work * (2 * piece + 1) / (2 * (wide_uint)share->pieces);
    return (uint32_t)(middle * share->ranks / ((wide_uint)share->total_work + 1));
}

uint64_t share_first_piece(const struct share *share, uint32_t rank)
{
    uint64_t first;
    COUNT_LEADING(first, share->pieces, piece, share_owner(share, piece) < rank);
    return first;
}
