/* The sections of experiment.txt about calls. Without calling contexts, they print nothing. */
#include "driver/labels.h"
#include "features/contexts/call_tables.h"
#include "report/text/text_parts.h"

/* Calls with less than one part in this many of the cost are left to the tables. */
enum { SMALLEST_PART = 200, DEEPEST_INDENT = 40 };

struct call_grid {
    const struct result *result;
    const struct metric *metrics[MOST_KEY_METRICS];
    size_t count;
    struct grid grid;
};

static struct call_grid begin_grid(const struct result *result, const char *title, FILE *stream)
{
    struct call_grid calls = {.result = result};
    calls.count = key_metrics(result, calls.metrics);
    for (size_t m = 0; m < calls.count; m++)
        grid_add_metric_columns(&calls.grid, calls.metrics[m]);
    grid_add_column(&calls.grid, "function", true);
    fprintf(stream, "\n%s\n", title);
    return calls;
}

/* The call tables begin their metrics with the key metrics. Takes over the label. */
static void add_line(struct call_grid *calls, const uint64_t *values, char *label)
{
    for (size_t m = 0; m < calls->count; m++)
        grid_add_metric_cells(&calls->grid, calls->result, calls->metrics[m], values[m]);
    grid_take(&calls->grid, label);
}

enum { CONTEXT_ID, CONTEXT_CALLER, CONTEXT_FUNCTION, CONTEXT_CALLED_AT, CONTEXT_COST };

/* The rows are by falling cost. A line's callees follow it, and `path` holds the open rows. */
static void add_tree(struct call_grid *calls, const struct table *contexts)
{
    const struct profile *profile = calls->result->profile;
    struct u64_array path = {0};
    for (size_t next = 0; next < contexts->rows || path.count > 0; next++) {
        if (next == contexts->rows) {
            next = path.items[--path.count];
            continue;
        }
        const uint64_t *row = table_row(contexts, next);
        uint64_t caller =
            path.count ? table_row(contexts, *ARRAY_LAST(&path))[CONTEXT_ID] : NO_VALUE;
        if (row[CONTEXT_CALLER] != caller)
            continue;
        const char *call_site = profile_text(profile, row[CONTEXT_CALLED_AT]);
        add_line(calls, row + CONTEXT_COST,
                 text_format("%*s%s%s%s", (int)min_u64(path.count, DEEPEST_INDENT), "",
                             profile_text(profile, row[CONTEXT_FUNCTION]),
                             *call_site ? ", from " : "", call_site));
        /* No callee costs more than its caller, and ties are in pre-order, so they come later. */
        ARRAY_PUSH(&path, next);
    }
    free(path.items);
}

void print_top_down(const struct result *result, uint64_t limit, FILE *stream)
{
    (void)limit;
    if (!result->view.has_contexts)
        return;
    struct call_grid calls = begin_grid(
        result, "Top-down call tree, with callees' cost; below 0.5% see tables/contexts.csv",
        stream);
    struct table contexts = profile_load(result->profile, "contexts", NO_VALUE);
    table_sort(&contexts, order_by_largest(CONTEXT_COST, 1));
    while (contexts.rows > 0 && table_row(&contexts, contexts.rows - 1)[CONTEXT_COST] <=
                                    calls.metrics[0]->cells[0] / SMALLEST_PART)
        contexts.rows--;
    add_tree(&calls, &contexts);
    grid_print(&calls.grid, stream);
    table_free(&contexts);
}

void print_callers(const struct result *result, uint64_t limit, FILE *stream)
{
    enum { FUNCTION, SITE, CALLER_VALUES, MOST_CALLERS = 5 };
    if (!result->view.has_contexts)
        return;
    const struct profile *profile = result->profile;
    struct call_grid calls = begin_grid(
        result, "Callers of each function, with callees' cost; all are in tables/callers.csv",
        stream);
    struct table functions = profile_load(profile, "inclusive", limit);
    struct table callers = profile_load(profile, "callers", NO_VALUE);
    FOR_ROWS (const uint64_t, function, &functions) {
        add_line(&calls, function + 1, text_copy(profile_text(profile, function[FUNCTION])));
        for (size_t c = 0, shown = 0; c < callers.rows && shown < MOST_CALLERS; c++) {
            const uint64_t *caller = table_row(&callers, c);
            if (caller[FUNCTION] != function[FUNCTION] || !*profile_text(profile, caller[SITE]))
                continue;
            add_line(&calls, caller + CALLER_VALUES,
                     text_format("  from %s", profile_text(profile, caller[SITE])));
            shown++;
        }
    }
    grid_print(&calls.grid, stream);
    table_free(&callers);
    table_free(&functions);
}
