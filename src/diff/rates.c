/* Rates in place of counts. They are per byte accessed, which vectors do not change. */
#include "diff/comparison.h"
#include "trace/limitations.h"

#include <math.h>

/* Of the bytes accessed. The rates of smaller scopes are noise. */
static const long double LEAST_SHARE = 0.005L;

/* These come from the samples, which cover the whole run. */
static bool is_sampled(const char *name)
{
    return text_ends_with(name, "_ns") || text_equal(name, "page_faults");
}

static long double bytes_accessed(const struct comparison *comparison, size_t match, enum side side)
{
    size_t read = comparison_metric(comparison, "bytes_read");
    size_t written = comparison_metric(comparison, "bytes_written");
    if (read == comparison->metrics.count || written == comparison->metrics.count)
        return 0;
    return compared_values(comparison, match, read)[side] +
           compared_values(comparison, match, written)[side];
}

void comparison_take_rates(struct comparison *comparison)
{
    const long double totals[SIDES] = {bytes_accessed(comparison, 0, OLD),
                                       bytes_accessed(comparison, 0, NEW)};
    bool has_bursts = result_tables_have_limit(&comparison->results[OLD].tables, BURSTS_LIMIT) ||
                      result_tables_have_limit(&comparison->results[NEW].tables, BURSTS_LIMIT);
    if (!has_bursts || !(totals[OLD] > 0 && totals[NEW] > 0))
        return;
    FOR_EACH (struct shared_metric, metric, &comparison->metrics)
        metric->is_rate = metric->is_additive && !is_sampled(metric->name);
    for (enum side side = OLD; side < SIDES; side++) {
        comparison->rate_factors[side] = 1e6L / totals[side];
        for (size_t match = 0; match < comparison->matches.count; match++) {
            long double bytes = bytes_accessed(comparison, match, side);
            long double factor = bytes >= LEAST_SHARE * totals[side] ? 1e6L / bytes : NAN;
            for (size_t m = 0; m < comparison->metrics.count; m++)
                if (comparison->metrics.items[m].is_rate)
                    compared_values(comparison, match, m)[side] *= factor;
        }
    }
}

bool comparison_total(const struct comparison *comparison, const char *name,
                      long double values[SIDES])
{
    for (enum side side = OLD; side < SIDES; side++) {
        const char *value =
            text_list_value(&comparison->results[side].tables.totals.cells, name, NULL);
        if (!value)
            return false;
        values[side] = strtold(value, NULL);
        if (comparison->rate_factors[side] > 0)
            values[side] *= comparison->rate_factors[side];
    }
    return true;
}
