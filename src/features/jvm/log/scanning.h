/* The numbers in a GC log's text. Each function advances `*at` only if it succeeds. */
#pragma once

#include "trace/gc_event.h"

#include <string.h>

/* For a string literal. The first letter settles most cases without a call. */
#define BEGINS(text, literal) \
    (*(text) == *(literal) && strncmp(text, literal, sizeof(literal) - 1) == 0)

static inline bool is_digit(char character)
{
    return (unsigned)(character - '0') < 10;
}

static inline char *skip_spaces(char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

static inline bool scan_integer(char **at, uint64_t *value)
{
    enum { MOST_DIGITS = 19 };
    char *end = *at;
    uint64_t sum = 0;
    for (; is_digit(*end); end++)
        sum = sum * 10 + (uint64_t)(*end - '0');
    if (end == *at || end - *at > MOST_DIGITS)
        return false;
    *at = end;
    *value = sum;
    return true;
}

/* Gives the number times `one`, a power of ten. Locales write a decimal point or a comma. */
static inline bool scan_decimal(char **at, uint64_t one, uint64_t *value)
{
    char *end = *at;
    uint64_t sum;
    if (!scan_integer(&end, &sum) || __builtin_mul_overflow(sum, one, &sum) || sum >> 62)
        return false;
    if ((*end == '.' || *end == ',') && is_digit(end[1])) {
        end++;
        /* Most numbers have three decimals, which need only one division. */
        if (one >= 1000 && is_digit(end[1]) && is_digit(end[2])) {
            one /= 1000;
            sum += (uint64_t)((end[0] - '0') * 100 + (end[1] - '0') * 10 + (end[2] - '0')) * one;
            end += 3;
        }
        for (; is_digit(*end); end++)
            sum += (uint64_t)(*end - '0') * (one /= 10);
    }
    *at = end;
    *value = sum;
    return true;
}

/* Such as "24M". */
static inline bool scan_size(char **at, uint64_t *bytes)
{
    static const uint8_t shifts[128] = {['B'] = 1, ['K'] = 11, ['M'] = 21, ['G'] = 31}; /* plus 1 */
    char *end = *at;
    uint64_t count;
    if (!scan_integer(&end, &count) || count >> 32 || (unsigned char)*end >= sizeof shifts ||
        !shifts[(unsigned char)*end])
        return false;
    *at = end + 1;
    *bytes = count << (shifts[(unsigned char)*end] - 1);
    return true;
}
