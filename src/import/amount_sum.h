/* The sum of a metric's values in a text, which may have fractions. It decides their scale. */
#pragma once

#include "trace/cost_label.h"

/* A value as two cells, which can be added up on their own. */
enum { AMOUNT_WHOLE, AMOUNT_BILLIONTHS, AMOUNT_CELLS };

struct amount_sum {
    billionths sum;
    long double rounded_off;
    bool has_fractions;
};

/* Both fill the cells, and return false once the sum has reached 2^63. */
bool amount_sum_add_whole(struct amount_sum *sum, uint64_t value, uint64_t cells[AMOUNT_CELLS]);
bool amount_sum_add_real(struct amount_sum *sum, long double value, uint64_t cells[AMOUNT_CELLS]);

/* Refuses a metric whose values are so small that billionths would distort them. */
bool amount_sum_check(const struct amount_sum *sum, const char *where, const char *name,
                      struct error *error);

static inline struct cost_scale amount_sum_scale(const struct amount_sum *sum)
{
    return cost_scale_for(sum->sum, sum->has_fractions);
}

static inline uint64_t amount_in_scale(const uint64_t cells[AMOUNT_CELLS], struct cost_scale scale)
{
    return (uint64_t)billionths_round(
        (billionths)cells[AMOUNT_WHOLE] * BILLION + cells[AMOUNT_BILLIONTHS], scale.decimals);
}
