/* Garbage collector logs: each JVM is analyzed whole, by one rank. */
#include "features/jvm/statistics/fleet.h"
#include "scan/unit_analysis.h"

struct collector {
    const struct scan_context *context;
    struct u64_array windows;
    struct gc_tables tables;
};

static void declare(struct ledger *ledger, const struct analysis_settings *settings)
{
    (void)settings;
    static const struct metric_spec metric_specs[GC_METRIC_COUNT] = {
        [GC_PAUSE_TIME] = {"pause_ns", GC_GROUP, HELD_BY_ALL, false},
        [GC_CONCURRENT_TIME] = {"concurrent_ns", GC_GROUP, HELD_BY_ALL, false},
        [GC_STALL_TIME] = {"stall_ns", GC_GROUP, HELD_BY_ALL, false},
        [GC_OWN_TIME] = {"time_ns", GC_GROUP, HELD_BY_PHASES, false},
        [GC_OWN_COUNT] = {"count", GC_GROUP, HELD_BY_PHASES, false},
    };
    for (size_t i = 0; i < GC_METRIC_COUNT; i++)
        ledger_declare(ledger, metric_specs[i]);
}

static void *create(const struct scan_context *context)
{
    static const uint64_t of_the_jvm[] = {2, 5, 10, 20, 50, 100};
    struct collector *collector = allocate(1, sizeof *collector);
    collector->context = context;
    collector->tables = gc_tables_create();
    for (size_t i = 0; i < COUNT_OF(of_the_jvm); i++)
        ARRAY_PUSH(&collector->windows, of_the_jvm[i]);
    for (size_t i = 0; i < context->settings->mmu_windows.count; i++)
        ARRAY_PUSH(&collector->windows, context->settings->mmu_windows.items[i]);
    u64_array_make_set(&collector->windows);
    return collector;
}

static void destroy(void *state)
{
    struct collector *collector = state;
    gc_tables_free(&collector->tables);
    free(collector->windows.items);
    free(collector);
}

static bool feed(void *state, const struct unit *unit, struct error *error)
{
    (void)error;
    struct collector *collector = state;
    struct ledger *ledger = collector->context->ledger;
    struct jvm jvm = {
        .process = collector->context->process,
        .events = unit->rows,
        .count = unit->entry->row->rows,
        .names = unit->names,
        .names_size = unit->names_size,
        .out = &collector->tables,
    };
    return jvm_analyze(&jvm, ledger, ledger_metric(ledger, "pause_ns"), &collector->windows);
}

static void publish(void *state, struct publisher *publisher, struct error *error)
{
    (void)error;
    gc_tables_publish(&((struct collector *)state)->tables, publisher);
}

const struct unit_analysis collector_analysis = {
    .kinds = UNIT_BIT(UNIT_GC_EVENTS),
    .declare = declare,
    .create = create,
    .feed = feed,
    .publish = publish,
    .destroy = destroy,
};
