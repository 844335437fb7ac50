/* The one-screen summary. */
#include "driver/focus.h"
#include "driver/labels.h"
#include "report/report.h"
#include "report/text/text_parts.h"

enum { LOOP_ROWS = 5, FUNCTION_ROWS = 3, TABLE_ROWS = 3, MOST_COLUMNS = 3 };

static void print_hottest(const struct result *result, enum scope_kind kind, size_t rows,
                          FILE *stream)
{
    const struct metric *metrics[MOST_KEY_METRICS];
    size_t count = key_metrics(result, metrics);

    /* An outer loop would always outrank the inner one that does the work. */
    uint64_t *own[MOST_KEY_METRICS] = {NULL};
    const uint64_t *cells[MOST_KEY_METRICS] = {NULL};
    struct grid grid = {0};
    for (size_t c = 0; c < count; c++) {
        own[c] = values_outside_inner_loops(result, metrics[c]);
        cells[c] = kind == SCOPE_LOOP ? own[c] : metrics[c]->cells;
        grid_add_metric_columns(&grid, metrics[c]);
    }
    grid_add_column(&grid, scope_kind_names[kind], true);
    struct u32_array ranked = rank_in_focus(result, kind, cells[0]);
    for (size_t i = 0; count > 0 && i < ranked.count && i < rows && cells[0][ranked.items[i]] > 0;
         i++) {
        for (size_t c = 0; c < count; c++)
            grid_add_metric_cells(&grid, result, metrics[c], cells[c][ranked.items[i]]);
        grid_take(&grid, scope_label(&result->tree, ranked.items[i]));
    }
    grid_print(&grid, stream);
    free(ranked.items);
    for (size_t c = 0; c < count; c++)
        free(own[c]);
}

static uint64_t find_total(const struct result *result, const struct table *totals,
                           const char *name)
{
    for (size_t row = 0; row < totals->rows; row++)
        if (text_equal(profile_text(result->profile, table_row(totals, row)[0]), name))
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

static void print_totals(const struct result *result, FILE *stream, struct error *error)
{
    struct table totals = profile_load(result->profile, "totals", NO_VALUE, error);
    bool has_trace = text_equal(result->metrics.items[0].group, TRACE_GROUP);
    bool has_fetches = has_trace && find_total(result, &totals, "instructions") > 0;
    if (has_fetches)
        fprintf(stream, "  %s instructions,",
                format_count(find_total(result, &totals, "instructions")).text);
    if (has_trace)
        fprintf(stream, "%s %s loads, %s stores\n", has_fetches ? "" : " ",
                format_count(find_total(result, &totals, "loads")).text,
                format_count(find_total(result, &totals, "stores")).text);
    print_other_totals(&result->metrics, stream);
    if (!has_fetches && find_total(result, &totals, "dcache_lines") != NO_VALUE)
        fprintf(stream, "  %s data lines %s\n",
                format_count(find_total(result, &totals, "dcache_lines")).text,
                has_trace ? "touched" : "sampled");
    if (has_fetches && find_total(result, &totals, "dcache_lines") != NO_VALUE)
        fprintf(stream, "  %s instruction lines and %s data lines touched\n",
                format_count(find_total(result, &totals, "icache_lines")).text,
                format_count(find_total(result, &totals, "dcache_lines")).text);
    if (has_trace && find_total(result, &totals, "regions") != NO_VALUE)
        fprintf(stream, "  %s live in %s %s %s\n",
                format_size(find_total(result, &totals, "live_bytes")).text,
                format_count(find_total(result, &totals, "regions")).text,
                find_total(result, &totals, "regions") == 1 ? "region that spans"
                                                            : "regions that span",
                format_size(find_total(result, &totals, "spanned_bytes")).text);
    table_free(&totals);
}

static void print_focus(const struct result *result, FILE *stream)
{
    const struct focus *focus = &result->focus;
    if (focus->covers_all)
        return;
    const struct metric *cost = result_cost(result);
    fputs("  ", stream);
    write_plain_text(stream, cost->name);
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        if (focus->costs[i] > 0)
            fprintf(stream, "%s %s %s", i ? "," : ":", category_names[i],
                    format_percent(focus->costs[i], cost->cells[0]).text);
    putc('\n', stream);
    if (focus->role_counts[ROLE_WAITING] + focus->role_counts[ROLE_HELPER] > 0)
        fprintf(stream, "  threads: %s application, %s waiting, %s helper\n",
                format_count(focus->role_counts[ROLE_WORKING]).text,
                format_count(focus->role_counts[ROLE_WAITING]).text,
                format_count(focus->role_counts[ROLE_HELPER]).text);
}

bool write_summary(const struct result *result, FILE *stream, struct error *error)
{
    static const char *const tables[] = {"library_calls", "lines", "hot_regions", "callsites",
                                         "fleet_pauses"};
    print_heading(result, stream);
    print_fleet(result, TABLE_ROWS, stream, error);
    print_totals(result, stream, error);
    print_focus(result, stream);
    const char *whose = result->focus.covers_all ? "" : " of the application";
    if (has_scopes(result, SCOPE_LOOP)) {
        fprintf(stream, "\nHottest loops%s, each without its inner loops\n", whose);
        print_hottest(result, SCOPE_LOOP, LOOP_ROWS, stream);
    }
    if (has_scopes(result, SCOPE_FUNCTION)) {
        fprintf(stream, "\nHottest functions%s\n", whose);
        print_hottest(result, SCOPE_FUNCTION, FUNCTION_ROWS, stream);
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct profile_table *table = profile_find(result->profile, tables[i]);
        if (table && table->rows > 0)
            print_table(result, table, TABLE_ROWS, stream, error);
    }
    print_paragraphs("Notes", &result->notes, stream);
    print_paragraphs("Findings", &result->findings, stream);
    return !error_is_set(error);
}
