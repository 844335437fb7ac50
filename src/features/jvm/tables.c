#include "features/jvm/tables.h"

#define DISTRIBUTION_COLUMNS(prefix) \
    prefix "total_ms:fixed=6 " prefix "max_ms:fixed=6 " prefix "p50_ms:fixed=6 " prefix \
           "p90_ms:fixed=6 " prefix "p99_ms:fixed=6 " prefix "p999_ms:fixed=6"

#define JVM_COLUMNS \
    "process:id collector:text logged_s:fixed=9 mmu_window_ms:id mmu_percent:fixed=6 " \
    "pauses " DISTRIBUTION_COLUMNS( \
        "pause_") " stalls stall_total_ms:fixed=6 stall_max_ms:fixed=6 cycles " \
                  "cycle_mean_ms:fixed=6 interval_mean_s:fixed=9 " \
                  "allocation_mb_s:fixed=6 allocation_sdev_mb_s:fixed=6 heap_peak:bytes " \
                  "heap_after_peak:bytes worst_pause:text reason:text"

#define STATISTIC_COLUMNS \
    "group:text name:text unit:text count avg_10s:fixed=6 max_10s:fixed=6 avg_10m:fixed=6 " \
    "max_10m:fixed=6 avg_10h:fixed=6 max_10h:fixed=6 avg_total:fixed=6 max_total:fixed=6 " \
    "part:label=major|minor source:label=events|table|maxima_from_table"

#define GENERATION_COLUMN "generation:label=heap|young|young|old"

const struct table_spec jvm_tables[] = {
    [OF_JVMS] = {"jvms", "JVMs", JVM_COLUMNS, 0},
    [OF_MMU] = {"mmu", "Minimum mutator utilisation",
                "process:id window_ms:id percent:fixed=6 logged_percent:fixed=6 reason:text",
                TABLE_ON_PAGE},
    [OF_STATISTICS] = {"statistics", "",
                       "process:id " STATISTIC_COLUMNS " until_s:fixed=9 reason:text", 0},
    [OF_PHASES] =
        {"phases", "",
         "process:id kind:label=cycle|cycle|pause|concurrent|subphase|critical " GENERATION_COLUMN
         " name:text count " DISTRIBUTION_COLUMNS(""),
         0},
    [OF_PAUSES] = {"pauses", "",
                   "process:id end_s:fixed=9 cycle:id name:text duration_ms:fixed=6 before:bytes "
                   "after:bytes capacity:bytes",
                   TABLE_ON_PAGE},
    [OF_CYCLES] = {"cycles", "",
                   "process:id cycle:id name:text cause:text start_s:fixed=9 duration_ms:fixed=6 "
                   "interval_s:fixed=9 "
                   "before:bytes after:bytes outcome:label=done|aborted",
                   TABLE_ON_PAGE},
    [OF_CAUSES] = {"causes", "Collections by cause", "process:id name:text cause:text count", 0},
    [OF_HEAP] = {"heap", "",
                 "process:id cycle:id " GENERATION_COLUMN
                 " of:label=heap|generation row:text mark_start:bytes "
                 "mark_end:bytes relocate_start:bytes relocate_end:bytes high:bytes low:bytes",
                 0},
    [OF_CYCLE_FIGURES] = {"cycle_figures", "",
                          "process:id cycle:id " GENERATION_COLUMN
                          " load_1m:fixed=6 load_5m:fixed=6 load_15m:fixed=6 "
                          "mark_stripes proactive_flushes terminate_flushes completions "
                          "continuations nmethods nmethods_unregistered "
                          "relocated:bytes empty:bytes in_place_pages",
                          0},
    [OF_REFERENCES] = {"references", "",
                       "process:id cycle:id kind:text encountered discovered dropped enqueued", 0},
    [OF_REGIONS] = {"g1_regions", "",
                    "process:id cycle:id after:text region:id type:text used:bytes live:bytes", 0},
    [OF_LIVENESS] =
        {"g1_liveness", "",
         "process:id cycle:id after:text type:text regions used:bytes live:bytes live_0 live_10 "
         "live_20 live_30 live_40 live_50 live_60 live_70 live_80 live_90",
         TABLE_ON_PAGE},
    [OF_SPARSEST] =
        {"g1_sparsest", "What G1's sparsest old regions would free",
         "process:id cycle:id after:text live_below_percent:id regions copied:bytes freed:bytes",
         0},
    [OF_MARK_CACHE] = {"g1_mark_cache", "", "process:id cycle:id hits misses", 0},
    [OF_FLEET] = {"fleet", "The worst JVMs, against the median",
                  "by:label=mmu_percent|pause_max_ms|stall_total_ms process:id value:fixed=6 "
                  "median:fixed=6 collector:text input:file",
                  TABLE_LEADS},
    [OF_FLEET_PAUSES] = {"fleet_pauses", "Pauses of the fleet", "pauses " DISTRIBUTION_COLUMNS(""),
                         TABLE_IN_SUMMARY},
    [OF_FLEET_STATISTICS] = {"fleet_statistics", "Samplers and counters of the fleet",
                             STATISTIC_COLUMNS " jvms", 0},
    {0},
};
