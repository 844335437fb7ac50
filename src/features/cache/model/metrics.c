#include "features/cache/model/metrics.h"

static const char *const measured[] = {
    "l2_misses",       "tlb_misses",       "unhidden_l2_misses",
    "unhidden_misses", "cold_misses",      "memory_bytes_written",
    "probed_misses",   "probed_conflicts", "probed_bytes",
};

static char *cost_formula(void)
{
    return text_format("accesses + %d * i1_misses + %d * d1_misses + %d * l2_misses + "
                       "%d * ll_misses + %d * unhidden_l2_misses + %d * unhidden_misses + "
                       "%d * tlb_misses",
                       CYCLES_OF_FIRST_LEVEL_MISS, CYCLES_OF_FIRST_LEVEL_MISS, CYCLES_OF_L2_MISS,
                       CYCLES_OF_LL_MISS, CYCLES_OF_UNHIDDEN_L2_MISS, CYCLES_OF_UNHIDDEN_MISS,
                       CYCLES_OF_TLB_MISS);
}

static void declare_formula(struct ledger *ledger, const char *name, char *formula)
{
    ledger_declare(ledger, (struct metric_spec){name, .formula = formula});
    free(formula);
}

void model_metrics_declare(struct ledger *ledger, const struct machine *machine)
{
    for (size_t i = 0; i < COUNT_OF(measured); i++)
        ledger_declare(ledger, (struct metric_spec){.name = measured[i]});
    declare_formula(ledger, "memory_bytes_read",
                    text_format("%ju * ll_misses", (uintmax_t)machine->caches[CACHE_LL].line_size));
    declare_formula(ledger, MODELLED_COST_METRIC, cost_formula());
    declare_formula(
        ledger, "probed_bytes_fetched",
        text_format("%ju * probed_misses", (uintmax_t)machine->caches[CACHE_D1].line_size));
    declare_formula(ledger, "line_use", text_copy("probed_bytes / probed_bytes_fetched"));
    declare_formula(ledger, "conflict_misses",
                    text_copy("min(d1_misses * probed_conflicts / max(probed_misses, 1), "
                              "max(d1_misses - cold_misses, 0))"));
    declare_formula(ledger, "capacity_misses",
                    text_copy("max(d1_misses - cold_misses - conflict_misses, 0)"));
}
