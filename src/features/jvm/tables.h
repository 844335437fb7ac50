/* The tables of the feature. doc/gc.md describes them. */
#pragma once

#include "driver/result.h"

enum gc_table {
    OF_JVMS,
    OF_MMU,
    OF_STATISTICS,
    OF_PHASES,
    OF_PAUSES,
    OF_CYCLES,
    OF_CAUSES,
    OF_HEAP,
    OF_CYCLE_FIGURES,
    OF_REFERENCES,
    OF_REGIONS,
    OF_LIVENESS,
    OF_SPARSEST,
    OF_MARK_CACHE,
    GC_TABLE_COUNT,
    /* These have all JVMs together. */
    OF_FLEET = GC_TABLE_COUNT,
    OF_FLEET_PAUSES,
    OF_FLEET_STATISTICS,
};

extern const struct table_spec jvm_tables[];

/* The columns of "jvms". */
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

void result_add_fleet(struct result *result);
