#include "features/jvm/statistics/jvm.h"

#include <string.h>

struct gc_tables gc_tables_create(void)
{
    struct gc_tables tables = {.pause_lengths = {table_create("", "", "duration count"), 1, 0}};
    for (size_t i = 0; i < GC_TABLE_COUNT; i++)
        tables.tables[i] = table_from(&jvm_tables[i]);
    char *columns = text_copy("group:text name:text unit:text part is_from_table events");
    for (size_t window = 0; window < WINDOW_COUNT; window++)
        text_append(&columns, " samples sum max");
    tables.sampler_sums = table_create("", "", columns);
    free(columns);
    return tables;
}

void gc_tables_free(struct gc_tables *tables)
{
    for (size_t i = 0; i < GC_TABLE_COUNT; i++)
        table_free(&tables->tables[i]);
    table_free(&tables->sampler_sums);
    table_free(&tables->pause_lengths.table);
    string_pool_free(&tables->texts);
}

uint64_t jvm_text(struct jvm *jvm, const char *text)
{
    return string_pool_number(&jvm->out->texts, text);
}

uint64_t jvm_name_text(struct jvm *jvm, uint64_t offset)
{
    if (offset == NO_VALUE)
        return NO_VALUE;
    uint64_t *known = pair_map_slot(&jvm->text_numbers, offset, 0);
    if (*known == 0)
        *known = jvm_text(jvm, jvm_name(jvm, offset)) + 1;
    return *known - 1;
}

void jvm_add_reason(struct jvm *jvm, const char *reason)
{
    if (!jvm->reasons || !strstr(jvm->reasons, reason))
        text_append(&jvm->reasons, "%s%s", jvm->reasons ? " / " : "", reason);
}

uint64_t *jvm_add_row(struct jvm *jvm, enum gc_table table)
{
    struct table *rows = &jvm->out->tables[table];
    uint64_t *row = memset(table_add(rows, NULL), 0xff, rows->width * sizeof *row);
    row[0] = jvm->process;
    return row;
}

size_t jvm_count_events(const struct jvm *jvm, uint32_t kinds)
{
    size_t count = 0;
    for (size_t kind = 0; kind < UNKNOWN_KIND; kind++)
        count += kinds & EVENT_BIT(kind) ? jvm->kind_counts[kind] : 0;
    return count;
}

void jvm_expect_rows(struct jvm *jvm, enum gc_table table, uint32_t kinds)
{
    struct table *rows = &jvm->out->tables[table];
    ARRAY_RESERVE(&rows->cells, (rows->rows + jvm_count_events(jvm, kinds)) * rows->width);
}

static void list_kinds(struct jvm *jvm)
{
    uint8_t *kinds = jvm->kinds = allocate(jvm->count, sizeof *kinds);
    for (size_t i = 0; i < jvm->count; i++) {
        kinds[i] = (uint8_t)min_u64(gc_kind(&jvm->events[i]), UNKNOWN_KIND);
        jvm->kind_counts[kinds[i]]++;
    }
}

static void read_closing_event(struct jvm *jvm, const struct gc_event *log)
{
    jvm->is_zgc = text_equal(jvm_name(jvm, log->name), ZGC_NAME);
    jvm->is_shenandoah = text_equal(jvm_name(jvm, log->name), SHENANDOAH_NAME);
    jvm->starts_late = log->values[LOG_STARTS_LATE] == 1;
    jvm->is_generational = log->values[LOG_IS_GENERATIONAL] == 1;
    jvm->has_clock = log->values[LOG_RESOLUTION] != NO_VALUE;
    jvm->has_fine_clock = log->values[LOG_RESOLUTION] < MILLISECOND;
    jvm->first_time = log->values[LOG_FIRST_TIME];
    jvm->last_time = max_u64(log->time, jvm->first_time);
    jvm->unbroken_since = log->values[LOG_UNBROKEN_SINCE];

    memset(jvm->row, 0xff, sizeof jvm->row);
    jvm->row[JVM_PROCESS] = jvm->process;
    jvm->row[JVM_COLLECTOR] = jvm_name_text(jvm, log->name);
    if (jvm->has_clock)
        jvm->row[JVM_LOGGED] = jvm->last_time - jvm->first_time;
    else
        jvm_add_reason(jvm, NO_CLOCK);
    if (jvm->unbroken_since != NO_VALUE)
        jvm_add_reason(jvm, LOST_BEGINNING);
}

bool jvm_analyze(struct jvm *jvm, struct ledger *ledger, size_t first_metric,
                 const struct u64_array *windows)
{
    if (jvm->count == 0 || gc_kind(&jvm->events[jvm->count - 1]) != GC_LOG)
        return false;
    read_closing_event(jvm, &jvm->events[jvm->count - 1]);
    for (size_t i = 0; i < jvm->count && !jvm->has_collected; i++)
        jvm->has_collected =
            jvm->events[i].cycle != NO_VALUE || gc_kind(&jvm->events[i]) == GC_STALL;
    list_kinds(jvm);
    jvm_find_spans(jvm, ledger, first_metric);
    jvm_list_cycles(jvm);
    jvm_describe_pauses(jvm, windows);
    jvm_add_statistics(jvm);
    jvm_list_figures(jvm);
    jvm_list_regions(jvm);

    if (jvm->reasons)
        jvm->row[JVM_REASON] = jvm_text(jvm, jvm->reasons);
    table_add(&jvm->out->tables[OF_JVMS], jvm->row);
    pair_map_free(&jvm->text_numbers);
    free(jvm->kinds);
    free(jvm->reasons);
    free(jvm->phases.items);
    free(jvm->spans.items);
    return true;
}
