/* The fleet view: the worst JVMs by MMU, pause and stall, against the median. */
#include "features/jvm/tables.h"

#include <inttypes.h>

enum { WORST_JVMS = 10 };
enum { RANKED_JVM, RANKED_PAUSE, RANKED_BADNESS };

enum fleet_measure { BY_MMU, BY_PAUSE, BY_STALL, FLEET_MEASURE_COUNT };

static const size_t measure_columns[FLEET_MEASURE_COUNT] = {JVM_MMU, JVM_PAUSE_MAX,
                                                            JVM_STALL_TOTAL};

/* The rows that have the figure, worst first. Long pauses make many MMUs 0, so those break ties. */
static struct table rank_jvms(const struct table *jvms, enum fleet_measure measure)
{
    struct table ranked = table_create("", "", "jvm pause badness");
    for (size_t i = 0; i < jvms->rows; i++) {
        const uint64_t *jvm = table_row(jvms, i);
        uint64_t value = jvm[measure_columns[measure]];
        if (value != NO_VALUE)
            table_add(&ranked,
                      (uint64_t[]){i, jvm[JVM_PAUSE_MAX] + 1, measure == BY_MMU ? ~value : value});
    }
    table_sort(&ranked, order_by_largest(RANKED_PAUSE, 0));
    table_sort(&ranked, order_by_largest(RANKED_BADNESS, 0));
    return ranked;
}

static uint64_t input_of(const struct result *result, uint64_t process)
{
    size_t column = table_find_column(&result->processes, "input");
    return process < result->processes.rows && column < result->processes.width
               ? table_row(&result->processes, process)[column]
               : NO_VALUE;
}

static void add_finding(struct result *result, enum fleet_measure measure, const uint64_t *jvm,
                        uint64_t median)
{
    uint64_t value = jvm[measure_columns[measure]];
    char *text = text_format(
        "Process %" PRIu64 " (%s) ", jvm[JVM_PROCESS],
        path_base_name(profile_text(result->profile, input_of(result, jvm[JVM_PROCESS]))));
    if (measure == BY_PAUSE)
        text_append(&text, "has the longest pause: %s ms in %s.", format_fixed(value, 6, 3).text,
                    profile_text(result->profile, jvm[JVM_WORST_PAUSE]));
    else
        text_append(&text, "stalls most: %s times, for %s ms in all.",
                    format_count(jvm[JVM_STALLS]).text, format_fixed(value, 6, 3).text);
    if (result->processes.rows > 1)
        text_append(&text, " The median JVM has %s ms.", format_fixed(median, 6, 3).text);
    if (jvm[JVM_HEAP_PEAK] != NO_VALUE)
        text_append(&text, " Its heap held up to %s", format_size(jvm[JVM_HEAP_PEAK]).text);
    if (jvm[JVM_HEAP_PEAK] != NO_VALUE && jvm[JVM_HEAP_AFTER_PEAK] != NO_VALUE)
        text_append(&text, ", and up to %s after a collection",
                    format_size(jvm[JVM_HEAP_AFTER_PEAK]).text);
    if (jvm[JVM_HEAP_PEAK] != NO_VALUE)
        text_append(&text, ".");
    result_add_finding(result, 0, text);
}

static void add_worst(struct result *result, const struct table *jvms, enum fleet_measure measure,
                      struct table *fleet)
{
    struct table ranked = rank_jvms(jvms, measure);
    size_t column = measure_columns[measure];
    for (size_t i = 0; i < ranked.rows && i < WORST_JVMS; i++) {
        const uint64_t *jvm = table_row(jvms, table_row(&ranked, i)[RANKED_JVM]);
        uint64_t median =
            (table_row(jvms, table_row(&ranked, (ranked.rows - 1) / 2)[RANKED_JVM])[column] +
             table_row(jvms, table_row(&ranked, ranked.rows / 2)[RANKED_JVM])[column]) /
            2;
        if (measure == BY_STALL && jvm[column] == 0)
            break;
        table_add(fleet, (uint64_t[]){measure, jvm[JVM_PROCESS], jvm[column], median,
                                      jvm[JVM_COLLECTOR], input_of(result, jvm[JVM_PROCESS])});
        if (i == 0 && measure != BY_MMU)
            add_finding(result, measure, jvm, median);
    }
    table_free(&ranked);
}

static void note_reasons(struct result *result, const struct table *jvms)
{
    enum { REASON, FIRST, COUNT };
    struct table reasons = table_create("", "", "reason first count");
    struct pair_map numbers = {0};
    FOR_ROWS (const uint64_t, jvm, jvms) {
        if (jvm[JVM_REASON] == NO_VALUE)
            continue;
        uint32_t number = pair_map_number(&numbers, jvm[JVM_REASON], 0);
        if (number == reasons.rows)
            table_add(&reasons, (uint64_t[]){jvm[JVM_REASON], jvm[JVM_PROCESS], 0});
        table_row(&reasons, number)[COUNT]++;
    }
    FOR_ROWS (const uint64_t, reason, &reasons) {
        char *note = text_format("Some figures are empty for process %" PRIu64, reason[FIRST]);
        if (reason[COUNT] > 1)
            text_append(&note, " and %s more", format_count(reason[COUNT] - 1).text);
        text_append(&note, ": %s.", profile_text(result->profile, reason[REASON]));
        ARRAY_PUSH(&result->notes, note);
    }
    pair_map_free(&numbers);
    table_free(&reasons);
}

void result_add_fleet(struct result *result)
{
    struct table jvms = profile_load(result->profile, "jvms", NO_VALUE);
    if (jvms.rows > 0) {
        const struct table_spec *spec = &jvm_tables[OF_FLEET];
        char *title = text_format("%s; MMU in windows of %" PRIu64 " ms", spec->title,
                                  table_row(&jvms, 0)[JVM_MMU_WINDOW]);
        struct table fleet = table_create(spec->name, title, spec->columns);
        for (enum fleet_measure measure = 0; measure < FLEET_MEASURE_COUNT; measure++)
            add_worst(result, &jvms, measure, &fleet);
        profile_add_table(result->profile, fleet);
        note_reasons(result, &jvms);
        free(title);
    }
    if (jvms.rows == result->processes.rows) {
        free(result->extent);
        result->extent =
            text_format("%s JVM%s", format_count(jvms.rows).text, plural_ending(jvms.rows));
    }
    table_free(&jvms);
}
