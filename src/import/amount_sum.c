#include "import/amount_sum.h"

#include <math.h>

static bool add(struct amount_sum *sum, billionths amount, uint64_t cells[AMOUNT_CELLS])
{
    cells[AMOUNT_WHOLE] = (uint64_t)(amount / BILLION);
    cells[AMOUNT_BILLIONTHS] = (uint64_t)(amount % BILLION);
    sum->has_fractions |= cells[AMOUNT_BILLIONTHS] > 0;
    sum->sum += amount;
    return sum->sum <= (billionths)INT64_MAX * BILLION;
}

bool amount_sum_add_whole(struct amount_sum *sum, uint64_t value, uint64_t cells[AMOUNT_CELLS])
{
    return add(sum, (billionths)value * BILLION, cells);
}

bool amount_sum_add_real(struct amount_sum *sum, long double value, uint64_t cells[AMOUNT_CELLS])
{
    value = fminl(value, 0x1p63L);
    billionths amount = billionths_from_real(value);
    sum->rounded_off += fabsl(value * BILLION - (long double)amount);
    return add(sum, amount, cells);
}

bool amount_sum_check(const struct amount_sum *sum, const char *where, const char *name,
                      struct error *error)
{
    enum { LEAST_SUM_PER_ERROR = 10000 };
    return sum->rounded_off * LEAST_SUM_PER_ERROR <= (long double)sum->sum ||
           FAIL(error, "%s: the values of \"%s\" need more than %d decimals; use a smaller unit",
                where, name, MOST_DECIMALS);
}
