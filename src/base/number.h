/* Small integer helpers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Compiles a function a second time for AVX2 and BMI2. The processor decides at start-up. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define HOT_LOOP __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define HOT_LOOP
#endif

/* An absent index, and an unknown value in a stored table. */
#define NO_INDEX UINT32_MAX
#define NO_VALUE UINT64_MAX

/* Fractions are carried as whole numbers of billionths at the finest, so that sums are exact. */
enum { MOST_DECIMALS = 9 };

__extension__ typedef unsigned __int128 wide_uint;

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

/* The number of bits that `value` needs: 0 for 0, 1 for 1, 2 for 2 and 3, ... */
static inline unsigned bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline unsigned log2_exact(uint64_t power_of_two)
{
    return (unsigned)__builtin_ctzll(power_of_two);
}

static inline unsigned count_bits(uint64_t value)
{
    return (unsigned)__builtin_popcountll(value);
}

/* Bits `first` to `last` inclusive, both below 64. */
static inline uint64_t bit_range(uint64_t first, uint64_t last)
{
    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

/* Widens a signed number of 1 to 8 bytes. */
static inline uint64_t sign_extend(uint64_t value, uint64_t bytes)
{
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    return (value ^ sign) - sign;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

/* Whether [first, first + count) lies within [0, limit). */
static inline bool range_fits(uint64_t first, uint64_t count, uint64_t limit)
{
    return first <= limit && count <= limit - first;
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a * 0x9e3779b97f4a7c15U + b) * 0xd6e8feb86659fd93U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}
