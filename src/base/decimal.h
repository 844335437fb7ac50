/* Amounts that may have a fraction, as whole numbers, so that their sums are exact in any order. */
#pragma once

#include "base/digits.h"

/* An amount in billionths. It holds any 64-bit count. */
typedef wide_uint billionths;

enum { BILLION = 1000000000 };

/* For a value from 0 to below 2^64. */
static inline billionths billionths_from_real(long double value)
{
    uint64_t whole = (uint64_t)value;
    return (billionths)whole * BILLION + (uint64_t)((value - (long double)whole) * BILLION + 0.5L);
}

/* In units of ten to the minus `decimals`, rounded. */
static inline wide_uint billionths_round(billionths amount, unsigned decimals)
{
    uint64_t unit = POWERS_OF_TEN[MOST_DECIMALS - decimals];
    return (amount + unit / 2) / unit;
}

/* The most decimals with which the amount stays below 2^63, or 0. */
static inline unsigned billionths_fitting_decimals(billionths amount)
{
    unsigned decimals = MOST_DECIMALS;
    while (decimals > 0 && billionths_round(amount, decimals) > INT64_MAX)
        decimals--;
    return decimals;
}
