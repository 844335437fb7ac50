/* Lists every pause and collection. A pause that has a cause is a whole collection. */
#include "features/jvm/statistics/open_cycles.h"

#include <string.h>

enum {
    CYCLE_ID = 1,
    CYCLE_NAME,
    CYCLE_CAUSE,
    CYCLE_START,
    CYCLE_DURATION,
    CYCLE_INTERVAL,
    CYCLE_BEFORE,
    CYCLE_AFTER,
    CYCLE_OUTCOME
};

struct mean {
    uint64_t sum;
    uint64_t count;
};

/* No line of Shenandoah sums up a concurrent collection, so the phases of one id do. */
struct phased_cycle {
    struct gc_event start;
    struct gc_event end;
    bool is_open;
    bool has_begun_marking;
    bool may_be_done; /* it ends early if nothing needs to be evacuated */
};

struct cycle_lister {
    struct jvm *jvm;
    struct pair_map causes; /* by name and cause: a row + 1 */
    uint64_t previous_start;
    struct mean durations;
    struct mean intervals;
    struct phased_cycle phased;
};

static void add_to_mean(struct mean *mean, uint64_t value)
{
    if (value != NO_VALUE)
        *mean = (struct mean){mean->sum + value, mean->count + 1};
}

static void raise_peak(uint64_t *peak, uint64_t value)
{
    if (value != NO_VALUE && (*peak == NO_VALUE || value > *peak))
        *peak = value;
}

static void count_cause(struct cycle_lister *lister, uint64_t name, uint64_t cause)
{
    struct table *causes = &lister->jvm->out->tables[OF_CAUSES];
    uint64_t *slot = pair_map_slot(&lister->causes, name, cause);
    if (*slot == 0) {
        table_add(causes, (uint64_t[]){lister->jvm->process, name, cause, 0});
        *slot = causes->rows;
    }
    table_row(causes, *slot - 1)[causes->width - 1]++;
}

static void add_cycle(struct cycle_lister *lister, uint64_t name, const struct gc_event *start,
                      const struct gc_event *end)
{
    struct jvm *jvm = lister->jvm;
    bool is_aborted = end->values[TIMED_IS_ABORTED] != NO_VALUE;
    uint64_t *row = jvm_add_row(jvm, OF_CYCLES);
    row[CYCLE_ID] = end->cycle;
    row[CYCLE_NAME] = name;
    row[CYCLE_CAUSE] = jvm_name_text(jvm, end->values[TIMED_CAUSE]);
    row[CYCLE_DURATION] = is_aborted ? NO_VALUE : cycle_duration(jvm, start, end);
    row[CYCLE_BEFORE] = end->values[TIMED_BEFORE];
    row[CYCLE_AFTER] = end->values[TIMED_AFTER];
    row[CYCLE_OUTCOME] = is_aborted;
    if (start)
        row[CYCLE_START] = start->time;
    else if (jvm->has_clock && row[CYCLE_DURATION] <= end->time)
        row[CYCLE_START] = end->time - row[CYCLE_DURATION];

    /* A long collection ends after shorter ones that started later. */
    if (row[CYCLE_START] != NO_VALUE &&
        (lister->previous_start == NO_VALUE || row[CYCLE_START] >= lister->previous_start)) {
        if (lister->previous_start != NO_VALUE)
            row[CYCLE_INTERVAL] = row[CYCLE_START] - lister->previous_start;
        lister->previous_start = row[CYCLE_START];
    }
    add_to_mean(&lister->durations, row[CYCLE_DURATION]);
    add_to_mean(&lister->intervals, row[CYCLE_INTERVAL]);
    raise_peak(&jvm->row[JVM_HEAP_AFTER_PEAK], row[CYCLE_AFTER]);
    jvm->row[JVM_CYCLES]++;
    count_cause(lister, row[CYCLE_NAME], row[CYCLE_CAUSE]);
}

static void close_phased_cycle(struct cycle_lister *lister, bool is_interrupted)
{
    struct phased_cycle *cycle = &lister->phased;
    if (!cycle->may_be_done)
        cycle->end.values[TIMED_IS_ABORTED] = true;
    bool has_start = cycle->has_begun_marking && lister->jvm->has_clock;
    if (cycle->is_open && (cycle->may_be_done || is_interrupted))
        add_cycle(lister, jvm_text(lister->jvm, "Concurrent Cycle"),
                  has_start ? &cycle->start : NULL, &cycle->end);
    cycle->is_open = false;
}

static void read_shenandoah_phase(struct cycle_lister *lister, const struct gc_event *phase)
{
    struct phased_cycle *cycle = &lister->phased;
    const char *name = jvm_name(lister->jvm, phase->name);
    bool is_collection = phase->values[TIMED_CAUSE] != NO_VALUE;
    if (is_collection || phase->cycle != cycle->end.cycle)
        close_phased_cycle(lister, is_collection);
    if (is_collection || text_starts_with(name, "Concurrent uncommit"))
        return;
    if (!cycle->is_open) {
        *cycle = (struct phased_cycle){.end.cycle = phase->cycle, .is_open = true};
        cycle->start.time = phase->time - min_u64(phase->time, phase->values[TIMED_DURATION]);
        memset(cycle->end.values, 0xff, sizeof cycle->end.values);
    }

    cycle->end.time = phase->time;
    if (cycle->end.values[TIMED_BEFORE] == NO_VALUE)
        cycle->end.values[TIMED_BEFORE] = phase->values[TIMED_BEFORE];
    if (phase->values[TIMED_AFTER] != NO_VALUE)
        cycle->end.values[TIMED_AFTER] = phase->values[TIMED_AFTER];
    cycle->has_begun_marking |= text_starts_with(name, "Pause Init Mark");
    if (text_starts_with(name, "Pause Final ") || text_starts_with(name, "Concurrent cleanup"))
        cycle->may_be_done = true;
    if (text_starts_with(name, "Concurrent evacuation") || text_starts_with(name, "Pause Init "))
        cycle->may_be_done = false;
}

void jvm_list_cycles(struct jvm *jvm)
{
    struct cycle_lister lister = {.jvm = jvm, .previous_start = NO_VALUE};
    struct open_cycles open = {0};
    jvm->row[JVM_CYCLES] = 0;
    jvm_expect_rows(jvm, OF_PAUSES, EVENT_BIT(GC_PAUSE));
    jvm_expect_rows(jvm, OF_CYCLES, EVENT_BIT(GC_CYCLE) | (jvm->is_zgc ? 0 : EVENT_BIT(GC_PAUSE)));
    uint32_t kinds =
        EVENTS_UP_TO(GC_CONCURRENT) | EVENT_BIT(GC_CYCLE_START) | EVENT_BIT(GC_HEAP_ROW);
    FOR_EVENTS (event, jvm, kinds) {
        enum gc_event_kind kind = gc_kind(event);
        const uint64_t *values = event->values;
        if (kind == GC_CYCLE_START)
            open_cycles_add(&open, event);
        if (kind == GC_PAUSE)
            table_add(&jvm->out->tables[OF_PAUSES],
                      (uint64_t[]){jvm->process, event->time, event->cycle,
                                   jvm_name_text(jvm, event->name), values[TIMED_DURATION],
                                   values[TIMED_BEFORE], values[TIMED_AFTER],
                                   values[TIMED_CAPACITY]});
        if (jvm->is_shenandoah && (kind == GC_PAUSE || kind == GC_CONCURRENT))
            read_shenandoah_phase(&lister, event);
        if (kind == GC_CYCLE || (kind == GC_PAUSE && values[TIMED_CAUSE] != NO_VALUE))
            add_cycle(&lister, jvm_name_text(jvm, event->name),
                      kind == GC_CYCLE ? open_cycles_find(&open, GC_CYCLE_START, event) : NULL,
                      event);
        if (kind <= GC_CONCURRENT)
            raise_peak(&jvm->row[JVM_HEAP_PEAK], values[TIMED_BEFORE]);
        if (kind == GC_HEAP_ROW && jvm_name_is(jvm, event->name, "Used"))
            raise_peak(&jvm->row[JVM_HEAP_PEAK], values[AT_HIGH]);
    }
    close_phased_cycle(&lister, false);
    if (jvm->row[JVM_CYCLES] == 0 && jvm->has_collected) {
        jvm->row[JVM_CYCLES] = NO_VALUE;
        jvm_add_reason(jvm, NO_CYCLES);
    }
    if (lister.durations.count > 0)
        jvm->row[JVM_CYCLE_MEAN] = lister.durations.sum / lister.durations.count;
    if (lister.intervals.count > 0)
        jvm->row[JVM_INTERVAL_MEAN] = lister.intervals.sum / lister.intervals.count;
    pair_map_free(&lister.causes);
}
