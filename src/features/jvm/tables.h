/* The tables of the collector analysis that the driver and the writers read. doc/gc.md has all. */
#ifndef HPCMEM_FEATURES_JVM_TABLES_H
#define HPCMEM_FEATURES_JVM_TABLES_H

/* "jvms" */
enum {
    JVM_PROCESS,
    JVM_COLLECTOR,
    JVM_LOGGED,
    JVM_MMU_WINDOW,
    JVM_MMU,
    JVM_PAUSES,
    JVM_PAUSE_TOTAL,
    JVM_PAUSE_MAX,
    JVM_PAUSE_PERCENTILES,
    JVM_STALLS = JVM_PAUSE_PERCENTILES + 4,
    JVM_STALL_TOTAL,
    JVM_STALL_MAX,
    JVM_CYCLES,
    JVM_CYCLE_MEAN,
    JVM_INTERVAL_MEAN,
    JVM_ALLOCATION_MEAN,
    JVM_ALLOCATION_SDEV,
    JVM_HEAP_PEAK,
    JVM_HEAP_AFTER_PEAK,
    JVM_WORST_PAUSE,
    JVM_REASON,
    JVM_WIDTH
};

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

#endif
