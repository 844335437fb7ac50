#include "features/jvm/statistics/allocation.h"

#include <math.h>

struct allocation_finder {
    struct allocations found;
    uint64_t time; /* of the latest reading; NO_VALUE before the first */
    uint64_t used;
};

/* `freed` bytes left the heap since the reading before. */
static void add_reading(struct allocation_finder *finder, uint64_t time, uint64_t used,
                        uint64_t freed)
{
    if (finder->time != NO_VALUE && time >= finder->time) {
        uint64_t bytes = used + freed - min_u64(used + freed, finder->used);
        if (time > finder->time || finder->found.count == 0)
            ARRAY_PUSH(&finder->found, ((struct allocation){finder->time, time, bytes}));
        else
            ARRAY_LAST(&finder->found)->bytes += bytes;
    }
    finder->time = time;
    finder->used = used;
}

/* In a generational log, only the young generation's tables count. */
static void read_zgc_tables(const struct jvm *jvm, struct allocation_finder *finder)
{
    uint64_t used = NO_VALUE;
    uint64_t freed = 0;
    enum gc_event_kind row = jvm->is_generational ? GC_GENERATION_ROW : GC_HEAP_ROW;
    enum gc_event_kind end = jvm->is_generational ? GC_GENERATION : GC_CYCLE;
    FOR_EVENTS (event, jvm, EVENT_BIT(row) | EVENT_BIT(end)) {
        uint64_t value = event->values[AT_RELOCATE_END];
        if (gc_generation(event) == GC_OLD)
            continue;
        if (gc_kind(event) == row && value != NO_VALUE) {
            if (jvm_name_is(jvm, event->name, "Used"))
                used = value;
            if (jvm_name_is(jvm, event->name, "Reclaimed") ||
                jvm_name_is(jvm, event->name, "Promoted"))
                freed += value;
        } else if (gc_kind(event) == end && used != NO_VALUE) {
            add_reading(finder, event->time, used, freed);
            used = NO_VALUE;
            freed = 0;
        }
    }
}

static void read_pauses(const struct jvm *jvm, struct allocation_finder *finder)
{
    FOR_EVENTS (event, jvm, EVENT_BIT(GC_PAUSE)) {
        uint64_t before = event->values[TIMED_BEFORE];
        uint64_t after = event->values[TIMED_AFTER];
        if (before == NO_VALUE || after == NO_VALUE)
            continue;
        add_reading(finder, event->time, before, 0);
        finder->used = after;
    }
}

static double rate_of(double bytes, double nanoseconds)
{
    return bytes / (1 << 20) * (double)SECOND / nanoseconds * (double)GC_FIXED_ONE;
}

static uint64_t to_cell(double rate)
{
    return rate < 0x1p62 ? (uint64_t)llround(rate) : NO_VALUE;
}

uint64_t allocation_rate(const struct allocations *allocations, uint64_t from, uint64_t until)
{
    double bytes = 0;
    uint64_t time = 0;
    FOR_EACH (const struct allocation, allocation, allocations) {
        uint64_t start = max_u64(allocation->start, from);
        uint64_t end = min_u64(allocation->end, until);
        if (start >= end)
            continue;
        bytes += (double)allocation->bytes * (double)(end - start) /
                 (double)(allocation->end - allocation->start);
        time += end - start;
    }
    return time > 0 ? to_cell(rate_of(bytes, (double)time)) : NO_VALUE;
}

/* Of the intervals between collections, each weighted by its length. */
static uint64_t deviation(const struct allocations *allocations, double mean)
{
    double squares = 0;
    double time = 0;
    for (size_t i = 0; i < allocations->count; i++) {
        double length = (double)(allocations->items[i].end - allocations->items[i].start);
        double excess =
            length > 0 ? rate_of((double)allocations->items[i].bytes, length) - mean : 0;
        squares += excess * excess * length;
        time += length;
    }
    return to_cell(sqrt(squares / time));
}

struct allocations jvm_find_allocations(struct jvm *jvm)
{
    struct allocation_finder finder = {.time = NO_VALUE};
    if (!jvm->has_clock)
        return finder.found;
    /* The heap was empty when the JVM started, which can be long before the first line. */
    if (jvm->unbroken_since == NO_VALUE && !jvm->starts_late)
        finder.time = 0;

    /* Shenandoah frees and copies while the application allocates, and logs only the net change. */
    if (jvm->is_zgc)
        read_zgc_tables(jvm, &finder);
    else if (!jvm->is_shenandoah)
        read_pauses(jvm, &finder);

    uint64_t mean = allocation_rate(
        &finder.found, jvm->unbroken_since == NO_VALUE ? 0 : jvm->unbroken_since, NO_VALUE);
    jvm->row[JVM_ALLOCATION_MEAN] = mean;
    if (mean != NO_VALUE)
        jvm->row[JVM_ALLOCATION_SDEV] = deviation(&finder.found, (double)mean);
    else if (jvm->has_pauses && jvm->unbroken_since == NO_VALUE)
        jvm_add_reason(jvm, "the log does not give the allocation rate");
    return finder.found;
}
