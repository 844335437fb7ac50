#include "features/advice/counts.h"

#include "features/cache/model/metrics.h"

#include <math.h>

enum {
    INSTRUCTIONS_PER_CYCLE = 3,
    BYTES_TO_MEMORY_PER_CYCLE = 8,
    CYCLES_OF_TRANSFER = 20, /* a core makes several accesses before it loses the line again */
    LEAST_PROBED_MISSES = 32,
};

static const char *const metric_names[CHAINED_CYCLES] = {
    [INSTRUCTIONS] = "instructions",
    [LOADS] = "loads",
    [STORES] = "stores",
    [BYTES_READ] = "bytes_read",
    [BYTES_WRITTEN] = "bytes_written",
    [TIME] = TIME_METRIC,
    [KERNEL_TIME] = "kernel_ns",
    [PAGE_FAULTS] = "page_faults",
    [PROBED_MISSES] = "probed_misses",
    [PROBED_CONFLICTS] = "probed_conflicts",
    [PROBED_BYTES] = "probed_bytes",
    [D1_MISSES] = "d1_misses",
    [L2_MISSES] = "l2_misses",
    [LL_MISSES] = "ll_misses",
    [BYTES_TO_MEMORY] = "memory_bytes_written",
    [TLB_MISSES] = "tlb_misses",
    [UNHIDDEN_L2_MISSES] = "unhidden_l2_misses",
    [UNHIDDEN_MISSES] = "unhidden_misses",
};

struct count_source count_source_create(const struct result *result)
{
    struct count_source source = {.result = result};
    for (size_t i = 0; i < COUNT_OF(metric_names); i++)
        source.metrics[i] = metrics_find_additive(&result->metrics, metric_names[i]);
    return source;
}

struct counts counts_of_row(const struct count_source *source, const uint64_t *measured)
{
    struct counts counts = {0};
    for (size_t i = 0; i < COUNT_OF(metric_names); i++)
        if (source->metrics[i])
            counts.of[i] =
                (double)metric_weigh(&source->result->metrics, source->metrics[i], measured);
    return counts;
}

struct counts counts_of_node(const struct count_source *source, uint32_t view_node)
{
    const struct result *result = source->result;
    struct counts counts = {0};
    for (size_t i = 0; i < COUNT_OF(metric_names); i++)
        if (source->metrics[i])
            counts.of[i] =
                (double)result->view.cells[source->metrics[i] - result->metrics.items][view_node];
    return counts;
}

void counts_add(struct counts *counts, const struct counts *more, double factor)
{
    for (size_t i = 0; i < COUNT_NAMES; i++)
        counts->of[i] += more->of[i] * factor;
}

struct counts counts_with_fewer_misses(struct counts counts, enum count_name first, double factor)
{
    for (size_t i = first; i <= CHAINED_CYCLES; i++)
        counts.of[i] *= factor;
    return counts;
}

struct counts counts_in_order(struct counts counts, double line_use)
{
    double misses = counts.of[D1_MISSES] * line_use;
    double to_memory = fmin(counts.of[LL_MISSES], misses) / fmax(counts.of[LL_MISSES], 1);
    counts.of[D1_MISSES] = misses;
    counts.of[L2_MISSES] = fmin(counts.of[L2_MISSES], misses);
    counts.of[LL_MISSES] *= to_memory;
    counts.of[BYTES_TO_MEMORY] *= to_memory;
    return counts_with_fewer_misses(counts, TLB_MISSES, 0);
}

double counts_line_use(const struct counts *counts, double line_size)
{
    if (counts->of[PROBED_MISSES] < LEAST_PROBED_MISSES)
        return 1;
    return fmin(1, counts->of[PROBED_BYTES] / (counts->of[PROBED_MISSES] * line_size));
}

double counts_conflict_share(const struct counts *counts)
{
    return counts->of[PROBED_CONFLICTS] / fmax(counts->of[PROBED_MISSES], LEAST_PROBED_MISSES);
}

double cycles_of_work(const struct counts *counts)
{
    return counts->of[INSTRUCTIONS] / INSTRUCTIONS_PER_CYCLE;
}

static double cycles_of_traffic(const struct counts *counts)
{
    const double *of = counts->of;
    return CYCLES_OF_FIRST_LEVEL_MISS * of[D1_MISSES] + CYCLES_OF_L2_MISS * of[L2_MISSES] +
           CYCLES_OF_LL_MISS * of[LL_MISSES] + of[BYTES_TO_MEMORY] / BYTES_TO_MEMORY_PER_CYCLE;
}

double cycles_of_waiting(const struct counts *counts)
{
    const double *of = counts->of;
    return CYCLES_OF_UNHIDDEN_L2_MISS * of[UNHIDDEN_L2_MISSES] +
           CYCLES_OF_UNHIDDEN_MISS * of[UNHIDDEN_MISSES] + CYCLES_OF_TLB_MISS * of[TLB_MISSES] +
           of[CHAINED_CYCLES] + CYCLES_OF_TRANSFER * (of[FALSE_TRANSFERS] + of[TRUE_TRANSFERS]);
}

double cycles_of_memory(const struct counts *counts)
{
    return cycles_of_traffic(counts) + cycles_of_waiting(counts);
}

/* Work and foreseen traffic overlap, though not perfectly. */
double cycles_in_all(const struct counts *counts)
{
    double work = cycles_of_work(counts);
    double traffic = cycles_of_traffic(counts);
    return sqrt(work * work + traffic * traffic) + cycles_of_waiting(counts);
}
