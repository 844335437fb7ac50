/* What the model of a machine counts beside cachegrind's misses. */
#pragma once

#include "features/cache/plans.h"

/* Counted from the first of cachegrind's. */
enum model_metric {
    MODEL_LL_MISSES = REQUEST_COUNT, /* by request */
    MODEL_L2_MISSES = 2 * REQUEST_COUNT,
    MODEL_TLB_MISSES,
    MODEL_UNHIDDEN_L2_MISSES,
    MODEL_UNHIDDEN_MISSES,
    MODEL_COLD_MISSES,
    MODEL_BYTES_WRITTEN,
    MODEL_PROBED_MISSES,
    MODEL_PROBED_CONFLICTS,
    MODEL_PROBED_BYTES,
};

/* Rough cycles for each miss, on a core that overlaps what a prefetcher foresees, and waits for the
 * rest. A miss of several levels pays for each. */
enum {
    CYCLES_OF_FIRST_LEVEL_MISS = 4,
    CYCLES_OF_L2_MISS = 8,
    CYCLES_OF_LL_MISS = 16,
    CYCLES_OF_UNHIDDEN_L2_MISS = 20,
    CYCLES_OF_UNHIDDEN_MISS = 130,
    CYCLES_OF_TLB_MISS = 20,
};

struct model_ledger {
    struct ledger *ledger;
    size_t first_metric;
};

static inline void model_charge(struct model_ledger to, uint32_t account, size_t metric,
                                uint64_t amount)
{
    ledger_charge(to.ledger, account, to.first_metric + metric, amount);
}

/* Right after cachegrind's metrics. */
void model_metrics_declare(struct ledger *ledger, const struct machine *machine);
