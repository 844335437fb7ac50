/* The one-screen summary. */
#include "profile/labels.h"
#include "report/report.h"
#include "report/text_parts.h"

enum { LOOP_ROWS = 5, FUNCTION_ROWS = 3, TABLE_ROWS = 3, MOST_COLUMNS = 3 };

struct columns {
    const struct metric *metrics[MOST_COLUMNS];
    size_t count;
};

static void add_column(struct columns *columns, const struct metric *metric)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->metrics[i] == metric)
            return;
    if (metric && columns->count < MOST_COLUMNS)
        columns->metrics[columns->count++] = metric;
}

static void print_hottest(const struct profile *profile, enum scope_kind kind, size_t rows,
                          FILE *stream)
{
    struct columns columns = {.metrics = {profile_cost(profile)}, .count = 1};
    add_column(&columns, metrics_find_additive(&profile->metrics, "d1_misses"));
    add_column(&columns, metrics_find_additive(&profile->metrics, "ll_misses"));

    /* An outer loop would always outrank the inner one that does the work. */
    uint64_t *own[MOST_COLUMNS] = {NULL};
    const uint64_t *cells[MOST_COLUMNS] = {NULL};
    struct grid grid = {0};
    for (size_t c = 0; c < columns.count; c++) {
        own[c] = values_outside_inner_loops(profile, columns.metrics[c]);
        cells[c] = kind == SCOPE_LOOP ? own[c] : columns.metrics[c]->cells;
        grid_add_metric_columns(&grid, columns.metrics[c]);
    }
    grid_add_column(&grid, scope_kind_names[kind], true);
    struct u32_array ranked = rank_scopes(profile, kind, cells[0], VALUE_COUNT);
    for (size_t i = 0; i < ranked.count && i < rows && cells[0][ranked.items[i]] > 0; i++) {
        for (size_t c = 0; c < columns.count; c++)
            grid_add_metric_cells(&grid, profile, columns.metrics[c], cells[c][ranked.items[i]]);
        grid_take(&grid, scope_label(&profile->tree, ranked.items[i]));
    }
    grid_print(&grid, stream);
    free(ranked.items);
    for (size_t c = 0; c < columns.count; c++)
        free(own[c]);
}

static uint64_t find_total(const struct profile *profile, const struct table *totals,
                           const char *name)
{
    for (size_t row = 0; row < totals->rows; row++)
        if (text_equal(reduced_text(profile->reduced, table_row(totals, row)[0]), name))
            return table_row(totals, row)[1];
    return NO_VALUE;
}

/* A line for each input that is no trace, with its first few metrics. */
static void print_other_totals(const struct metrics *metrics, FILE *stream)
{
    for (size_t first = 0, end = 0; first < metrics->measured; first = end) {
        const char *group = metrics->items[first].group;
        while (end < metrics->measured && text_equal(metrics->items[end].group, group))
            end++;
        if (text_equal(group, TRACE_GROUP) || text_equal(group, GC_GROUP))
            continue;
        for (size_t i = first; i < end && i < first + MOST_COLUMNS; i++) {
            fprintf(stream, "%s %s ", i > first ? "," : " ",
                    format_count(metrics->items[i].cells[0]).text);
            write_plain_text(stream, metrics->items[i].name);
        }
        putc('\n', stream);
    }
}

static void print_totals(const struct profile *profile, FILE *stream, struct error *error)
{
    struct table totals = reduced_load(profile->reduced, "totals", NO_VALUE, error);
    bool has_trace = text_equal(profile->metrics.items[0].group, TRACE_GROUP);
    if (has_trace)
        fprintf(stream, "  %s instructions, %s loads, %s stores\n",
                format_count(find_total(profile, &totals, "instructions")).text,
                format_count(find_total(profile, &totals, "loads")).text,
                format_count(find_total(profile, &totals, "stores")).text);
    print_other_totals(&profile->metrics, stream);
    if (!has_trace && find_total(profile, &totals, "dcache_lines") != NO_VALUE)
        fprintf(stream, "  %s data lines sampled\n",
                format_count(find_total(profile, &totals, "dcache_lines")).text);
    if (has_trace && find_total(profile, &totals, "dcache_lines") != NO_VALUE)
        fprintf(stream, "  %s instruction lines and %s data lines touched\n",
                format_count(find_total(profile, &totals, "icache_lines")).text,
                format_count(find_total(profile, &totals, "dcache_lines")).text);
    if (has_trace && find_total(profile, &totals, "regions") != NO_VALUE)
        fprintf(stream, "  %s live in %s regions that span %s\n",
                format_size(find_total(profile, &totals, "live_bytes")).text,
                format_count(find_total(profile, &totals, "regions")).text,
                format_size(find_total(profile, &totals, "spanned_bytes")).text);
    table_free(&totals);
}

bool write_summary(const struct profile *profile, FILE *stream, struct error *error)
{
    static const char *const tables[] = {"lines", "hot_regions", "callsites", "fleet_pauses"};
    print_heading(profile, stream);
    print_fleet(profile, TABLE_ROWS, stream, error);
    print_totals(profile, stream, error);
    if (has_scopes(profile, SCOPE_LOOP)) {
        fputs("\nHottest loops, each without its inner loops\n", stream);
        print_hottest(profile, SCOPE_LOOP, LOOP_ROWS, stream);
    }
    if (has_scopes(profile, SCOPE_FUNCTION)) {
        fputs("\nHottest functions\n", stream);
        print_hottest(profile, SCOPE_FUNCTION, FUNCTION_ROWS, stream);
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct reduced_table *table = reduced_find(profile->reduced, tables[i]);
        if (table && table->rows > 0)
            print_table(profile, table, TABLE_ROWS, stream, error);
    }
    print_paragraphs("Notes", &profile->notes, stream);
    print_paragraphs("Findings", &profile->findings, stream);
    return !error_is_set(error);
}
