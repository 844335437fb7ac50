/* Exact fractions, for weights that must give the same result in any order. */
#pragma once

#include "base/number.h"

struct ratio {
    uint64_t numerator;
    uint64_t denominator;
};

#define RATIO_ONE ((struct ratio){1, 1})

/* Reads "3", "0.25" or "2/3". Both terms of the result are at most 10^9. */
bool text_to_ratio(const char *text, struct ratio *ratio);

uint64_t greatest_common_divisor(uint64_t a, uint64_t b);

/* Rounds to the nearest integer, and stops at the largest. */
static inline uint64_t ratio_apply(struct ratio ratio, uint64_t value)
{
    wide_uint product = (wide_uint)value * ratio.numerator;
    wide_uint result = (product + ratio.denominator / 2) / ratio.denominator;
    return result > UINT64_MAX ? UINT64_MAX : (uint64_t)result;
}
