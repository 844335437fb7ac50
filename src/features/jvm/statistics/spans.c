/* Turns timed events into spans, and charges them to the tree of phases:
 * collection > generation > pause or concurrent phase > subphase. */
#include "features/jvm/statistics/open_cycles.h"

struct phase_node {
    uint64_t place;
    uint32_t account;
    uint32_t phase; /* NO_INDEX until it has a span */
};

struct span_finder {
    struct jvm *jvm;
    struct ledger *ledger;
    size_t first_metric;
    struct open_cycles open;
    ARRAY(struct phase_node) nodes;
    struct pair_map node_numbers;
    struct pair_map phase_numbers;
    /* A subphase is logged before the phase that holds it. By generation, for pauses and others. */
    ARRAY(const struct gc_event *) waiting[GC_GENERATION_COUNT][2];
};

static uint32_t node_of(struct span_finder *finder, uint32_t parent, const struct gc_event *event)
{
    uint32_t number = pair_map_number(&finder->node_numbers,
                                      (uint64_t)parent << 2 | gc_generation(event), event->name);
    if (number == finder->nodes.count) {
        struct place place = {
            .parent = parent == NO_INDEX ? 0 : finder->nodes.items[parent].place,
            .kind = PLACE_PHASE,
            .name = jvm_name(finder->jvm, event->name),
        };
        uint64_t key = places_add(&finder->ledger->places, place);
        ARRAY_PUSH(&finder->nodes,
                   ((struct phase_node){key, ledger_place_account(finder->ledger, key), NO_INDEX}));
    }
    return number;
}

/* A phase whose collection's start is not in the log stands at the top. */
static uint32_t parent_of(struct span_finder *finder, const struct gc_event *event)
{
    const struct gc_event *cycle = open_cycles_find(&finder->open, GC_CYCLE_START, event);
    const struct gc_event *generation =
        gc_kind(event) == GC_GENERATION
            ? NULL
            : open_cycles_find(&finder->open, GC_GENERATION_START, event);
    uint32_t parent = cycle ? node_of(finder, NO_INDEX, cycle) : NO_INDEX;
    return generation ? node_of(finder, parent, generation) : parent;
}

static uint32_t add_span(struct span_finder *finder, uint32_t parent, const struct gc_event *event,
                         uint64_t duration)
{
    static const enum gc_metric additive[GC_STALL + 1] = {GC_METRIC_COUNT, GC_METRIC_COUNT,
                                                          GC_PAUSE_TIME,   GC_CONCURRENT_TIME,
                                                          GC_METRIC_COUNT, GC_STALL_TIME};
    struct jvm *jvm = finder->jvm;
    enum gc_event_kind kind = gc_kind(event);
    uint32_t number = node_of(finder, parent, event);
    struct phase_node *node = &finder->nodes.items[number];
    ledger_charge(finder->ledger, node->account, finder->first_metric + GC_OWN_COUNT, 1);
    if (duration == NO_VALUE)
        return number;
    ledger_charge(finder->ledger, node->account, finder->first_metric + GC_OWN_TIME, duration);
    if (additive[kind] != GC_METRIC_COUNT)
        ledger_charge(finder->ledger, node->account, finder->first_metric + additive[kind],
                      duration);

    if (node->phase == NO_INDEX || jvm->phases.items[node->phase].kind != kind) {
        /* The young phases of minor and major collections are one, as in the JVM's table. */
        enum gc_generation generation = gc_generation(event);
        if (generation == GC_YOUNG_OF_MAJOR && kind != GC_GENERATION)
            generation = GC_YOUNG_OF_MINOR;
        node->phase =
            pair_map_number(&finder->phase_numbers, (uint64_t)generation << 8 | kind, event->name);
        if (node->phase == jvm->phases.count)
            ARRAY_PUSH(&jvm->phases,
                       ((struct gc_phase){kind, generation, jvm_name(jvm, event->name)}));
    }
    ARRAY_PUSH(&jvm->spans, ((struct gc_span){event->time, duration, node->phase}));
    return number;
}

static bool is_concurrent(const struct span_finder *finder, const struct gc_event *subphase)
{
    const char *name = jvm_name(finder->jvm, subphase->name);
    return *name == 'C' && text_starts_with(name, "Concurrent");
}

static void adopt_subphases(struct span_finder *finder, uint32_t parent, size_t generation,
                            bool of_concurrent)
{
    for (size_t i = 0; i < finder->waiting[generation][of_concurrent].count; i++) {
        const struct gc_event *subphase = finder->waiting[generation][of_concurrent].items[i];
        add_span(finder, parent, subphase, subphase->values[TIMED_DURATION]);
    }
    finder->waiting[generation][of_concurrent].count = 0;
}

static void read_event(struct span_finder *finder, const struct gc_event *event)
{
    enum gc_event_kind kind = gc_kind(event);
    uint64_t duration = event->values[TIMED_DURATION];
    if (kind == GC_CYCLE_START || kind == GC_GENERATION_START) {
        open_cycles_add(&finder->open, event);
    } else if (kind == GC_SUBPHASE) {
        bool of_concurrent = is_concurrent(finder, event);
        ARRAY_PUSH(&finder->waiting[gc_generation(event)][of_concurrent], event);
    } else if (kind == GC_PAUSE || kind == GC_CONCURRENT) {
        finder->jvm->has_pauses |= kind == GC_PAUSE;
        uint32_t node = add_span(finder, parent_of(finder, event), event, duration);
        adopt_subphases(finder, node, gc_generation(event), kind == GC_CONCURRENT);
    } else if (kind == GC_STALL) {
        add_span(finder, NO_INDEX, event, duration);
    } else if (kind <= GC_GENERATION && event->values[TIMED_IS_ABORTED] == NO_VALUE) {
        const struct gc_event *start = open_cycles_find(
            &finder->open, kind == GC_CYCLE ? GC_CYCLE_START : GC_GENERATION_START, event);
        add_span(finder, kind == GC_CYCLE ? NO_INDEX : parent_of(finder, event), event,
                 cycle_duration(finder->jvm, start, event));
    }
}

void jvm_find_spans(struct jvm *jvm, struct ledger *ledger, size_t first_metric)
{
    struct span_finder finder = {.jvm = jvm, .ledger = ledger, .first_metric = first_metric};
    ARRAY_RESERVE(&jvm->spans, jvm_count_events(jvm, EVENTS_UP_TO(GC_STALL)));
    FOR_EVENTS (event, jvm, EVENTS_UP_TO(GC_GENERATION_START))
        read_event(&finder, event);

    /* With no collection at all, it is true that there was no pause. */
    jvm->has_pauses |= !jvm->has_collected && jvm->unbroken_since == NO_VALUE;

    for (size_t i = 0; i < 2 * GC_GENERATION_COUNT; i++) {
        adopt_subphases(&finder, NO_INDEX, i / 2, i % 2);
        free(finder.waiting[i / 2][i % 2].items);
    }
    free(finder.nodes.items);
    pair_map_free(&finder.node_numbers);
    pair_map_free(&finder.phase_numbers);
}
