/* ZGC's samplers and counters, computed from the events of any collector. */
#include "features/jvm/statistics/allocation.h"
#include "features/jvm/statistics/ticks.h"

#include <string.h>

enum source { FROM_EVENTS, FROM_TABLE, MAXIMA_FROM_TABLE };
enum part { NO_PART, MAJOR_PART, MINOR_PART };

/* In a window of `sums`, no samples and a sum of NO_VALUE mean that the average is unknown. */
struct sampler {
    uint64_t sums[SUMS_WIDTH];
    enum source source;
    /* Of a counter: its latest bucket. */
    uint64_t tick;
    uint64_t in_tick;
};

struct statistics {
    struct jvm *jvm;
    struct ticks ticks;
    ARRAY(struct sampler) samplers;
    struct pair_map numbers;
};

static uint64_t *window_of(struct sampler *sampler, size_t window)
{
    return sampler->sums + SUMS_WINDOWS + window * WINDOW_WIDTH;
}

static uint32_t find_sampler(struct statistics *statistics, const char *group, const char *name,
                             const char *unit, enum part part)
{
    struct sampler sampler = {.tick = NO_VALUE};
    uint64_t *key = sampler.sums;
    key[SUMS_GROUP] = jvm_text(statistics->jvm, group);
    key[SUMS_NAME] = jvm_text(statistics->jvm, name);
    key[SUMS_UNIT] = jvm_text(statistics->jvm, unit);
    key[SUMS_PART] = part;
    uint32_t number = pair_map_number(&statistics->numbers, key[SUMS_GROUP] << 32 | key[SUMS_NAME],
                                      key[SUMS_UNIT] << 2 | part);
    if (number == statistics->samplers.count)
        ARRAY_PUSH(&statistics->samplers, sampler);
    return number;
}

/* With the names that ZGC's table has. */
static uint32_t sampler_of_phase(struct statistics *statistics, const struct gc_phase *phase)
{
    static const char *const groups[GC_STALL + 1] = {"Collector", "Generation", "Pause",
                                                     "Phase",     "Subphase",   "Critical"};
    const struct jvm *jvm = statistics->jvm;
    if (phase->kind == GC_CYCLE && jvm->is_zgc)
        return jvm->is_generational
                   ? find_sampler(statistics, phase->name, phase->name, "ms", NO_PART)
                   : find_sampler(statistics, "Collector", "Garbage Collection Cycle", "ms",
                                  NO_PART);
    if (phase->generation == GC_WHOLE_HEAP)
        return find_sampler(statistics,
                            phase->kind == GC_PAUSE && jvm->is_zgc ? "Phase" : groups[phase->kind],
                            phase->name, "ms", NO_PART);

    enum part part = NO_PART;
    if (text_equal(phase->name, "Young Generation"))
        part = phase->generation == GC_YOUNG_OF_MAJOR ? MAJOR_PART : MINOR_PART;
    char *group =
        text_format("%s %s", phase->generation == GC_OLD ? "Old" : "Young", groups[phase->kind]);
    uint32_t number = find_sampler(statistics, group, phase->name, "ms", part);
    free(group);
    return number;
}

static void add_duration(const struct ticks *ticks, struct sampler *sampler,
                         const struct gc_span *span)
{
    sampler->sums[SUMS_EVENTS]++;
    for (size_t window = WINDOW_COUNT;
         window-- > 0 && (span->end > ticks->from[window] || ticks->from[window] == 0);) {
        uint64_t *sums = window_of(sampler, window);
        sums[WINDOW_SAMPLES]++;
        sums[WINDOW_SUM] += span->duration;
        sums[WINDOW_MAX] = max_u64(sums[WINDOW_MAX], span->duration);
    }
}

static void add_occurrence(const struct ticks *ticks, struct sampler *counter,
                           const struct gc_span *span)
{
    uint64_t ticks_ago = (ticks->until - span->end) / SECOND;
    counter->in_tick = ticks_ago == counter->tick ? counter->in_tick + GC_FIXED_ONE : GC_FIXED_ONE;
    counter->tick = ticks_ago;
    counter->sums[SUMS_EVENTS]++;
    for (size_t window = 0; window < WINDOW_COUNT; window++) {
        uint64_t *sums = window_of(counter, window);
        if (span->end <= ticks->from[window] && ticks->from[window] > 0)
            continue;
        sums[WINDOW_SUM] += GC_FIXED_ONE;
        sums[WINDOW_MAX] = max_u64(sums[WINDOW_MAX], counter->in_tick);
    }
}

/* A counter has one sample for each tick. */
static uint32_t add_counter(struct statistics *statistics, const char *name)
{
    uint32_t number = find_sampler(statistics, "Critical", name, "ops/s", NO_PART);
    for (size_t window = 0; window < WINDOW_COUNT; window++)
        window_of(&statistics->samplers.items[number], window)[WINDOW_SAMPLES] =
            statistics->ticks.count[window];
    return number;
}

static void sample_spans(struct statistics *statistics)
{
    const struct jvm *jvm = statistics->jvm;
    uint32_t *samplers = allocate(jvm->phases.count, sizeof *samplers);
    uint32_t *counters = allocate(jvm->phases.count, sizeof *counters);
    for (size_t i = 0; i < jvm->phases.count; i++) {
        const struct gc_phase *phase = &jvm->phases.items[i];
        samplers[i] = sampler_of_phase(statistics, phase);
        counters[i] = phase->kind == GC_STALL && jvm->has_clock
                          ? add_counter(statistics, phase->name)
                          : NO_INDEX;
    }
    /* That there was no stall is worth a row. */
    bool knows_stalls = jvm->row[JVM_STALLS] != NO_VALUE && jvm->phases.count > 0;
    if (knows_stalls)
        find_sampler(statistics, "Critical", "Allocation Stall", "ms", NO_PART);
    if (knows_stalls && jvm->has_clock)
        add_counter(statistics, "Allocation Stall");

    for (const struct gc_span *span = jvm->spans.items; span < jvm->spans.items + jvm->spans.count;
         span++) {
        if (span->end > statistics->ticks.until)
            continue;
        add_duration(&statistics->ticks, &statistics->samplers.items[samplers[span->phase]], span);
        if (counters[span->phase] != NO_INDEX)
            add_occurrence(&statistics->ticks, &statistics->samplers.items[counters[span->phase]],
                           span);
    }
    free(counters);
    free(samplers);
}

static void sample_allocation(struct statistics *statistics)
{
    struct allocations allocations = jvm_find_allocations(statistics->jvm);
    if (statistics->jvm->row[JVM_ALLOCATION_MEAN] != NO_VALUE) {
        uint32_t number = find_sampler(statistics, "Memory", "Allocation Rate", "MB/s", NO_PART);
        struct sampler *sampler = &statistics->samplers.items[number];
        sampler->sums[SUMS_EVENTS] = allocations.count;
        for (size_t window = 0; window < WINDOW_COUNT; window++) {
            uint64_t rate = allocation_rate(&allocations, statistics->ticks.from[window],
                                            statistics->ticks.until);
            uint64_t *sums = window_of(sampler, window);
            sums[WINDOW_SAMPLES] = rate == NO_VALUE ? 0 : statistics->ticks.count[window];
            sums[WINDOW_SUM] = rate == NO_VALUE ? NO_VALUE : rate * sums[WINDOW_SAMPLES];
            sums[WINDOW_MAX] = NO_VALUE;
        }
    }
    free(allocations.items);
}

static void forget_unknown_windows(struct statistics *statistics)
{
    for (size_t i = 0; i < statistics->samplers.count; i++)
        for (size_t window = 0; window < WINDOW_COUNT; window++)
            if (!statistics->ticks.is_known[window])
                memcpy(window_of(&statistics->samplers.items[i], window),
                       (uint64_t[]){0, NO_VALUE, NO_VALUE}, WINDOW_WIDTH * sizeof(uint64_t));
}

/* Takes from the JVM's table what the events do not give. */
static void take_table_row(struct statistics *statistics, const struct gc_event *averages,
                           enum part part)
{
    struct jvm *jvm = statistics->jvm;
    char *group = text_copy(jvm_name(jvm, averages->name));
    char *name = strchrnul(group, ':');
    if (*name)
        *name++ = '\0';
    size_t known = statistics->samplers.count;
    uint32_t number = find_sampler(statistics, group, text_trim(name),
                                   jvm_name(jvm, averages->values[TABLE_UNIT]), part);
    struct sampler *sampler = &statistics->samplers.items[number];
    if (number == known) {
        sampler->source = FROM_TABLE;
        sampler->sums[SUMS_IS_FROM_TABLE] = true;
        sampler->sums[SUMS_EVENTS] = NO_VALUE;
    } else if (text_equal(group, "Memory")) {
        sampler->source = MAXIMA_FROM_TABLE;
    }
    for (size_t window = 0; sampler->source != FROM_EVENTS && window < WINDOW_COUNT; window++) {
        uint64_t *sums = window_of(sampler, window);
        sums[WINDOW_MAX] = averages[1].values[window];
        if (sampler->source == FROM_TABLE) {
            sums[WINDOW_SAMPLES] = 1;
            sums[WINDOW_SUM] = averages->values[window];
        }
    }
    free(group);
}

static void read_table(struct statistics *statistics)
{
    const struct jvm *jvm = statistics->jvm;
    enum part young = NO_PART;
    /* Each has a successor, since the closing event is last. */
    FOR_EVENTS (event, jvm, EVENT_BIT(GC_TABLE_AVERAGES)) {
        /* This row comes twice: for major collections, then for minor ones. */
        bool is_young =
            text_equal(jvm_name(jvm, event->name), "Young Generation: Young Generation");
        if (is_young)
            young = young == MAJOR_PART ? MINOR_PART : MAJOR_PART;
        take_table_row(statistics, event, is_young ? young : NO_PART);
    }
}

uint64_t *fill_statistic(uint64_t *cell, const uint64_t *sums, bool is_counter)
{
    for (size_t key = 0; key < SUMS_PART; key++)
        *cell++ = sums[key];
    *cell++ = sums[SUMS_EVENTS];
    for (const uint64_t *window = sums + SUMS_WINDOWS; window < sums + SUMS_WIDTH;
         window += WINDOW_WIDTH) {
        uint64_t mean = window[WINDOW_SAMPLES] ? window[WINDOW_SUM] / window[WINDOW_SAMPLES]
                                               : window[WINDOW_SUM];
        *cell++ = is_counter && mean != NO_VALUE ? mean - mean % GC_FIXED_ONE : mean;
        *cell++ = window[WINDOW_MAX];
    }
    *cell++ = sums[SUMS_PART] == NO_PART ? NO_VALUE : sums[SUMS_PART] - MAJOR_PART;
    return cell;
}

static void add_row(struct statistics *statistics, const struct sampler *sampler)
{
    struct jvm *jvm = statistics->jvm;
    const char *reason = NULL;
    if (sampler->source != FROM_TABLE && (!jvm->has_clock || jvm->unbroken_since != NO_VALUE))
        reason = jvm->has_clock ? LOST_BEGINNING : NO_CLOCK;
    else if (sampler->sums[SUMS_WINDOWS + WINDOW_MAX] == NO_VALUE)
        reason = "only ZGC's own table has the busiest second";

    bool is_counter = sampler->sums[SUMS_UNIT] == jvm_text(jvm, "ops/s");
    uint64_t *cell = fill_statistic(jvm_add_row(jvm, OF_STATISTICS) + 1, sampler->sums, is_counter);
    *cell++ = sampler->source;
    *cell++ = statistics->ticks.until;
    *cell = reason ? jvm_text(jvm, reason) : NO_VALUE;
    table_add(&jvm->out->sampler_sums, sampler->sums);
}

void jvm_add_statistics(struct jvm *jvm)
{
    struct statistics statistics = {.jvm = jvm, .ticks = jvm_find_ticks(jvm)};
    sample_spans(&statistics);
    sample_allocation(&statistics);
    forget_unknown_windows(&statistics);
    read_table(&statistics);
    for (size_t i = 0; i < statistics.samplers.count; i++)
        add_row(&statistics, &statistics.samplers.items[i]);
    free(statistics.samplers.items);
    pair_map_free(&statistics.numbers);
}
