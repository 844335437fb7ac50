/* One JVM's events while they are analyzed, and the tables that its rank fills. */
#pragma once

#include "features/jvm/tables.h"
#include "ledger/ledger.h"
#include "trace/gc_event.h"

/* A row of `sampler_sums`: what the fleet's statistics need of one JVM's sampler. */
enum { SUMS_GROUP, SUMS_NAME, SUMS_UNIT, SUMS_PART, SUMS_IS_FROM_TABLE, SUMS_EVENTS, SUMS_WINDOWS };
enum { WINDOW_SAMPLES, WINDOW_SUM, WINDOW_MAX, WINDOW_WIDTH };
enum { SUMS_WIDTH = SUMS_WINDOWS + WINDOW_COUNT * WINDOW_WIDTH };

/* Text cells are numbers in `texts` until they are published. */
struct gc_tables {
    struct table tables[GC_TABLE_COUNT];
    struct string_pool texts;
    struct table sampler_sums;
    struct row_sums pause_lengths; /* a duration, and how often it occurred */
};

/* Offsets from the first of them. */
enum gc_metric {
    GC_PAUSE_TIME,
    GC_CONCURRENT_TIME,
    GC_STALL_TIME,
    GC_OWN_TIME,
    GC_OWN_COUNT,
    GC_METRIC_COUNT
};

/* Something that has ended, and has a duration. */
struct gc_span {
    uint64_t end; /* NO_VALUE without a clock */
    uint64_t duration;
    uint32_t phase;
};

/* All spans of one name, kind and generation. */
struct gc_phase {
    enum gc_event_kind kind;
    enum gc_generation generation;
    const char *name;
};

enum { UNKNOWN_KIND = GC_LOG + 1 };

struct jvm {
    uint64_t process;
    const struct gc_event *events;
    size_t count;
    uint8_t *kinds; /* of the events, so that a pass need not load those that it skips */
    size_t kind_counts[UNKNOWN_KIND + 1];
    const char *names;
    size_t names_size;
    struct gc_tables *out;
    struct pair_map text_numbers; /* by offset into the names: a text cell + 1 */
    uint64_t row[JVM_WIDTH];      /* its row of "jvms" */
    char *reasons;                /* for the figures that are left empty; may be NULL */

    /* From the closing event. */
    bool is_zgc;
    bool is_shenandoah;
    bool is_generational;
    bool has_clock;
    bool has_fine_clock;
    bool starts_late; /* time 0 is some line of the log, and not the JVM's start */
    uint64_t first_time;
    uint64_t last_time;
    uint64_t unbroken_since; /* NO_VALUE if the log has the JVM's whole life */

    ARRAY(struct gc_phase) phases;
    ARRAY(struct gc_span) spans;
    bool has_collected;
    bool has_pauses; /* false if they are not logged */
};

#define NO_CLOCK "the log has no clock; add the decorator uptimenanos"
#define LOST_BEGINNING "the log has lost its beginning; raise filecount or filesize"
#define NO_CYCLES "the log has no whole collection; use -Xlog:gc*"
#define NO_PAUSES "the log has no pauses; use -Xlog:gc*"

static inline const char *jvm_name(const struct jvm *jvm, uint64_t offset)
{
    return offset < jvm->names_size ? jvm->names + offset : "";
}

#define EVENT_BIT(kind) (UINT32_C(1) << (kind))
#define EVENTS_UP_TO(kind) (EVENT_BIT((kind) + 1) - 1)

/* `kinds` has a bit for each. */
size_t jvm_count_events(const struct jvm *jvm, uint32_t kinds);

/* The next of these kinds after `event`, or the first after NULL. NULL at the end. */
static inline const struct gc_event *jvm_next_event(const struct jvm *jvm, uint32_t kinds,
                                                    const struct gc_event *event)
{
    enum { AHEAD = 128 };
    if (!event && jvm_count_events(jvm, kinds) == 0)
        return NULL;
    for (size_t i = event ? (size_t)(event - jvm->events) + 1 : 0; i < jvm->count; i++) {
        /* The processor's own prefetching loses track of a pass that skips. */
        if (i + AHEAD < jvm->count && kinds & EVENT_BIT(jvm->kinds[i + AHEAD])) {
            __builtin_prefetch(&jvm->events[i + AHEAD]);
            __builtin_prefetch(&jvm->events[i + AHEAD].values[GC_VALUES - 1]);
        }
        if (kinds & EVENT_BIT(jvm->kinds[i]))
            return &jvm->events[i];
    }
    return NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable.
#define FOR_EVENTS(event, jvm, kinds) \
    for (const struct gc_event *event = NULL; (event = jvm_next_event(jvm, kinds, event));)
// NOLINTEND(bugprone-macro-parentheses)

/* The first letter settles most cases without a call. */
static inline bool jvm_name_is(const struct jvm *jvm, uint64_t offset, const char *text)
{
    const char *name = jvm_name(jvm, offset);
    return *name == *text && text_equal(name, text);
}

/* Makes room for a row for each event of these kinds. A table that grows gets no huge pages. */
void jvm_expect_rows(struct jvm *jvm, enum gc_table table, uint32_t kinds);

/* Both give a text cell. */
uint64_t jvm_text(struct jvm *jvm, const char *text);
uint64_t jvm_name_text(struct jvm *jvm, uint64_t offset);

void jvm_add_reason(struct jvm *jvm, const char *reason);

/* Appends a row whose cells after the process are all empty. */
uint64_t *jvm_add_row(struct jvm *jvm, enum gc_table table);

struct gc_tables gc_tables_create(void);
void gc_tables_free(struct gc_tables *tables);

/* Fills the tables, and charges the phases to the ledger's current thread. `windows` are those of
 * the MMU in milliseconds, ascending. False if the events lack their closing one. */
bool jvm_analyze(struct jvm *jvm, struct ledger *ledger, size_t first_metric,
                 const struct u64_array *windows);

/* The steps of jvm_analyze, in order, each in its own file. */
void jvm_find_spans(struct jvm *jvm, struct ledger *ledger, size_t first_metric);
void jvm_list_cycles(struct jvm *jvm);
void jvm_describe_pauses(struct jvm *jvm, const struct u64_array *windows);
void jvm_add_statistics(struct jvm *jvm);
void jvm_list_figures(struct jvm *jvm);
void jvm_list_regions(struct jvm *jvm);

/* The total, the maximum and four percentiles of a sorted table of durations and their counts. */
enum { DISTRIBUTION_WIDTH = 6 };
void describe_durations(const struct table *lengths, uint64_t cells[DISTRIBUTION_WIDTH]);

/* Fills the columns of a statistic, up to its part, from a row of `sampler_sums`, and returns the
 * next cell. Like the JVM, it rounds a counter's averages down. */
uint64_t *fill_statistic(uint64_t *cell, const uint64_t *sums, bool is_counter);

/* Collective. */
void gc_tables_publish(struct gc_tables *tables, struct publisher *publisher);
