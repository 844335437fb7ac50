/* The stored events of one JVM's garbage collector log, in the order of their lines.
 * hdf5-schemas/trace-store.md is the specification: every number here is part of the format. */
#pragma once

#include "base/number.h"

enum gc_event_kind {
    GC_CYCLE, /* these six have ended, and have the timed values */
    GC_GENERATION,
    GC_PAUSE,
    GC_CONCURRENT,
    GC_SUBPHASE,
    GC_STALL,
    GC_CYCLE_START,
    GC_GENERATION_START,
    GC_HEAP_ROW,
    GC_GENERATION_ROW,
    GC_LOAD,
    GC_MARKING,
    GC_NMETHODS,
    GC_RELOCATION,
    GC_REFERENCES,
    GC_TABLE,
    GC_TABLE_AVERAGES,
    GC_TABLE_MAXIMA,
    GC_REGION_TABLE,
    GC_REGION,
    GC_MARK_CACHE,
    GC_LOG, /* the last */
};

enum gc_generation {
    GC_WHOLE_HEAP,
    GC_YOUNG_OF_MINOR,
    GC_YOUNG_OF_MAJOR,
    GC_OLD,
    GC_GENERATION_COUNT
};

enum { GC_VALUES = 6 };

/* The values of each kind. Times are in nanoseconds and sizes in bytes; NO_VALUE is unknown. */
enum { TIMED_DURATION, TIMED_CAUSE, TIMED_BEFORE, TIMED_AFTER, TIMED_CAPACITY, TIMED_IS_ABORTED };
enum { AT_MARK_START, AT_MARK_END, AT_RELOCATE_START, AT_RELOCATE_END, AT_HIGH, AT_LOW };
enum { RELOCATION_MOVED, RELOCATION_EMPTY, RELOCATION_IN_PLACE };
enum { REFERENCES_ENCOUNTERED, REFERENCES_DISCOVERED, REFERENCES_DROPPED, REFERENCES_ENQUEUED };
enum gc_window {
    WINDOW_10S,
    WINDOW_10M,
    WINDOW_10H,
    WINDOW_TOTAL,
    WINDOW_COUNT,
    TABLE_UNIT = WINDOW_COUNT
};
enum { REGION_INDEX, REGION_USED, REGION_LIVE };
enum { MARK_CACHE_TASK, MARK_CACHE_HITS, MARK_CACHE_MISSES };
enum { LOG_FIRST_TIME, LOG_RESOLUTION, LOG_UNBROKEN_SINCE, LOG_IS_GENERATIONAL, LOG_STARTS_LATE };

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

/* Numbers with decimals are stored times this. */
#define GC_FIXED_ONE UINT64_C(1000000)

#define ZGC_NAME "ZGC"
#define SHENANDOAH_NAME "Shenandoah"

struct gc_event {
    uint64_t time;  /* since the JVM started, or since the log did if that is unknown */
    uint64_t cycle; /* the n of "GC(n)" */
    uint64_t kind;  /* plus 256 times the generation */
    uint64_t name;  /* an offset into the names, as are a cause and a unit */
    uint64_t values[GC_VALUES];
};

static inline enum gc_event_kind gc_kind(const struct gc_event *event)
{
    return (enum gc_event_kind)(event->kind & 0xff);
}

static inline enum gc_generation gc_generation(const struct gc_event *event)
{
    return (enum gc_generation)(event->kind >> 8 & 3);
}
