/* The one-screen summary. */
#include "driver/focus.h"
#include "driver/labels.h"
#include "report/formats.h"
#include "report/text/text_parts.h"

enum { LOOP_ROWS = 5, FUNCTION_ROWS = 3, TABLE_ROWS = 3, FULL_FINDINGS = 3, FINDINGS = 8 };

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

static void print_totals(const struct result *result, FILE *stream)
{
    FOR_EACH (const struct active_feature, feature, result->features)
        if (feature->type->summarize)
            feature->type->summarize(result, stream);
    print_focus(result, stream);
}

static void print_rankings(const struct result *result, FILE *stream)
{
    const char *whose = result->focus.covers_all ? "" : " of the application";
    if (has_scopes(result, SCOPE_LOOP)) {
        fprintf(stream, "\nHottest loops%s, each without its inner loops\n", whose);
        print_hottest(result, SCOPE_LOOP, LOOP_ROWS, stream);
    }
    if (has_scopes(result, SCOPE_FUNCTION)) {
        fprintf(stream, "\nHottest functions%s\n", whose);
        print_hottest(result, SCOPE_FUNCTION, FUNCTION_ROWS, stream);
    }
    print_flagged_tables(result, TABLE_FOLLOWS_CODE, TABLE_ROWS, stream);
    print_flagged_tables(result, TABLE_IN_SUMMARY, TABLE_ROWS, stream);
}

void print_summary(const struct result *result, FILE *stream)
{
    print_heading(result, TABLE_ROWS, stream);
    if (result->is_diagnosed) {
        /* Diagnoses are a ranking already, and a second order would only confuse. */
        print_findings(result, FULL_FINDINGS, FINDINGS, stream);
        fputs("\nTotals\n", stream);
        print_totals(result, stream);
    } else {
        print_totals(result, stream);
        print_findings(result, FULL_FINDINGS, FINDINGS, stream);
        print_rankings(result, stream);
    }
    print_paragraphs("Notes", &result->notes, stream);
}
