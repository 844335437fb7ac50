#include "features/jvm/statistics/ticks.h"

enum { DEFAULT_INTERVAL = 10 };

/* A periodic table is logged this soon after its tick. */
#define LATEST_TABLE (100 * MILLISECOND)

/* The time of the first bucket's start, or NO_VALUE. Generational ZGC prints a table at exit, which
 * tells nothing; the periodic ones come at multiples of their interval. */
static uint64_t find_origin(const struct jvm *jvm, const struct u64_array *tables,
                            uint64_t *interval)
{
    size_t periodic = tables->count - (jvm->is_generational && tables->count > 0);
    if (periodic == 0)
        return NO_VALUE;
    const uint64_t *times = tables->items;
    uint64_t first = times[0];
    for (size_t i = 1; i < tables->count; i++) {
        uint64_t seconds = (times[i] - times[0] + LATEST_TABLE) / SECOND;
        if (times[i] < times[0] || seconds == 0 || i == periodic)
            continue;
        if (i == 1)
            *interval = seconds * SECOND;
        if (times[i] - seconds * SECOND < first &&
            first - (times[i] - seconds * SECOND) < LATEST_TABLE)
            first = times[i] - seconds * SECOND;
    }
    return first % (first >= *interval ? *interval : SECOND);
}

static uint64_t find_last_tick(const struct jvm *jvm, uint64_t *origin)
{
    struct u64_array tables = {0};
    FOR_EVENTS (event, jvm, EVENT_BIT(GC_TABLE))
        ARRAY_PUSH(&tables, event->time);

    uint64_t interval = DEFAULT_INTERVAL * SECOND;
    *origin = find_origin(jvm, &tables, &interval);
    uint64_t until = jvm->last_time;
    if (tables.count > 0 && until - min_u64(until, *ARRAY_LAST(&tables)) <= 2 * interval)
        until = *ARRAY_LAST(&tables);
    free(tables.items);
    if (*origin == NO_VALUE || until < *origin)
        *origin = until % SECOND - (until % SECOND > 0 ? SECOND : 0);
    return until - (until - *origin) % SECOND;
}

struct ticks jvm_find_ticks(const struct jvm *jvm)
{
    bool is_whole = jvm->unbroken_since == NO_VALUE;
    struct ticks ticks = {.until = NO_VALUE, .is_known[WINDOW_TOTAL] = is_whole};
    if (!jvm->has_clock)
        return ticks;

    /* The origin can lie before time 0, and wraps then. */
    uint64_t origin;
    ticks.until = find_last_tick(jvm, &origin);
    uint64_t all = (ticks.until - origin) / SECOND;

    /* The buckets feed rings of 10, 60 and 60 entries, and a window takes in the unfinished laps.
     */
    const uint64_t lengths[WINDOW_COUNT] = {10, 600 + all % 10, 36000 + all % 600, all};
    for (size_t window = 0; window < WINDOW_COUNT; window++) {
        ticks.count[window] = min_u64(lengths[window], all);
        ticks.from[window] =
            ticks.count[window] < all ? ticks.until - ticks.count[window] * SECOND : 0;
        ticks.is_known[window] =
            is_whole || (ticks.from[window] > 0 && ticks.from[window] >= jvm->unbroken_since);
    }
    return ticks;
}
