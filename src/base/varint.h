/* Numbers in as few bytes as they need: seven bits in each, low bits first (LEB128). */
#pragma once

#include <stdint.h>

enum { LONGEST_VARINT = 10 };

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out = (uint8_t)number;
    return out + 1;
}

/* Reads at most LONGEST_VARINT bytes, whatever they are. */
static inline uint64_t varint_take(const uint8_t **in)
{
    uint64_t number = 0;
    unsigned shift = 0;
    for (; **in >= 0x80 && shift < 63; shift += 7)
        number |= (uint64_t)(*(*in)++ & 0x7f) << shift;
    return number | (uint64_t) * (*in)++ << shift;
}

/* Makes small differences of either sign small numbers. */
static inline uint64_t zigzag_encode(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t zigzag_decode(uint64_t code)
{
    return code >> 1 ^ (0 - (code & 1));
}
