/* Numbers as digits, without printf, which would take most of the time to write a large file.
 * All write at most 32 bytes and no NUL, and return the end. */
#pragma once

#include "base/number.h"

#include <string.h>

static const uint64_t POWERS_OF_TEN[] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

/* Exactly `length` digits, with leading zeros. */
static inline char *put_digits(char *out, uint64_t value, unsigned length)
{
    static const char pairs[] =
        "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
        "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
        "8081828384858687888990919293949596979899";
    char *at = out + length;
    for (; at > out + 1; value /= 100)
        memcpy(at -= 2, pairs + 2 * (value % 100), 2);
    if (at > out)
        *out = (char)('0' + value % 10);
    return out + length;
}

static inline char *put_integer(char *out, uint64_t value)
{
    /* 1233 / 4096 is just above the logarithm of two. */
    unsigned length = bit_width(value | 1) * 1233 >> 12;
    return put_digits(out, value, length + ((value | 1) >= POWERS_OF_TEN[length]));
}

/* value / 10^decimals, without zeros at the end. */
static inline char *put_fixed(char *out, uint64_t value, unsigned decimals)
{
    char *point = put_integer(out, value);
    unsigned length = (unsigned)(point - out);
    if (length <= decimals)
        point = put_digits(out, value, decimals + 1);
    char *end = point;
    point -= decimals;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the digits are written */
    while (end > point && end[-1] == '0')
        end--;
    for (char *at = end; at > point; at--)
        *at = at[-1];
    *point = '.';
    return end + (end > point);
}

/* The same, where most values have no decimals. */
static inline char *put_amount(char *out, uint64_t value, unsigned decimals)
{
    return LIKELY(decimals == 0) ? put_integer(out, value) : put_fixed(out, value, decimals);
}
