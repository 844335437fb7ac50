#include "base/ratio.h"

#include <ctype.h>

enum { LARGEST_TERM = 1000000000 };

uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Appends digits to `value`, and returns the power of ten that they shifted it by. */
static uint64_t take_digits(const char **at, uint64_t *value)
{
    uint64_t shift = 1;
    for (; isdigit((unsigned char)**at) && shift <= LARGEST_TERM / 10; ++*at, shift *= 10)
        *value = *value * 10 + (uint64_t)(**at - '0');
    return shift;
}

bool text_to_ratio(const char *text, struct ratio *ratio)
{
    *ratio = (struct ratio){0, 1};
    bool has_digits = take_digits(&text, &ratio->numerator) > 1;
    if (*text == '.') {
        text++;
        ratio->denominator = take_digits(&text, &ratio->numerator);
        has_digits |= ratio->denominator > 1;
    } else if (*text == '/') {
        text++;
        ratio->denominator = 0;
        take_digits(&text, &ratio->denominator);
    }
    if (*text || !has_digits || ratio->denominator == 0)
        return false;

    uint64_t divisor = greatest_common_divisor(ratio->numerator, ratio->denominator);
    *ratio = (struct ratio){ratio->numerator / divisor, ratio->denominator / divisor};
    return ratio->numerator <= LARGEST_TERM;
}
