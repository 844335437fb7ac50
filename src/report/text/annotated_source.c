/* Source files with each line's cost beside it. */

#include "report/text/text_parts.h"
#include "system/escape.h"
#include "system/text_file.h"

enum { COST_SOURCE, COST_LINE, COST_KEYS };

/* Lines without cost are shown this close to one that has some. */
enum { CONTEXT_LINES = 8 };

struct annotation {
    const struct result *result;
    ARRAY(const struct metric *) metrics;
    struct table costs; /* by source and line */
    size_t next_cost;
};

static void sum_by_line(struct annotation *annotation)
{
    const struct result *result = annotation->result;
    annotation->costs = table_of_width(COST_KEYS + annotation->metrics.count);
    for (size_t i = 0; i < result->tree.scopes.count; i++) {
        const struct scope *scope = &result->tree.scopes.items[i];
        const struct source_file *source =
            scope->kind == SCOPE_LINE ? result_source(result, scope->file) : NULL;
        if (!source)
            continue;
        uint64_t *row = table_add(&annotation->costs, NULL);
        row[COST_SOURCE] = (uint64_t)(source - result->sources.items);
        row[COST_LINE] = scope->line;
        for (size_t m = 0; m < annotation->metrics.count; m++)
            row[COST_KEYS + m] = annotation->metrics.items[m]->cells[i];
    }
    table_sum_by_key(&annotation->costs, COST_KEYS);
}

static const uint64_t *peek_cost(const struct annotation *annotation, uint64_t source)
{
    if (annotation->next_cost == annotation->costs.rows)
        return NULL;
    const uint64_t *row = table_row(&annotation->costs, annotation->next_cost);
    return row[COST_SOURCE] == source ? row : NULL;
}

static void add_line(const struct annotation *annotation, struct grid *grid, const uint64_t *cost,
                     const char *number, const char *text)
{
    for (size_t m = 0; m < annotation->metrics.count; m++)
        grid_add_metric_cells(grid, annotation->result, annotation->metrics.items[m],
                              cost ? cost[COST_KEYS + m] : NO_VALUE);
    grid_add(grid, number);
    grid_add(grid, text);
}

/* Adds lines `first` to `last`, with `cost` on the last. */
static void add_lines(const struct annotation *annotation, struct grid *grid,
                      const struct text_list *lines, uint64_t first, uint64_t last,
                      const uint64_t *cost)
{
    for (uint64_t line = first; line <= last; line++) {
        bool exists = line >= 1 && line <= lines->count;
        if (exists || (cost && line == last))
            add_line(annotation, grid, line == last ? cost : NULL, format_count(line).text,
                     exists ? lines->items[line - 1] : "(no such line)");
    }
}

static void print_source(struct annotation *annotation, uint64_t source, FILE *stream)
{
    const char *path = annotation->result->sources.items[source].path;
    struct error unreadable = {0};
    struct text_list lines = {0};
    text_file_read_lines(path, &lines, &unreadable);
    fputs("\nAnnotated file: ", stream);
    write_plain_text(stream, error_is_set(&unreadable) ? unreadable.message : path);
    putc('\n', stream);

    struct grid grid = {0};
    for (size_t m = 0; m < annotation->metrics.count; m++)
        grid_add_metric_columns(&grid, annotation->metrics.items[m]);
    grid_add_column(&grid, "line", false);
    grid_add_column(&grid, "", true);
    uint64_t next = 0; /* the first line that is not yet shown */
    for (const uint64_t *cost; (cost = peek_cost(annotation, source)); annotation->next_cost++) {
        uint64_t line = cost[COST_LINE];
        if (line - next > 2 * CONTEXT_LINES + 1) {
            if (next > 0)
                add_lines(annotation, &grid, &lines, next, next + CONTEXT_LINES - 1, NULL);
            add_line(annotation, &grid, NULL, "...", "");
            next = line - CONTEXT_LINES;
        }
        add_lines(annotation, &grid, &lines, next, line, cost);
        next = line + 1;
    }
    add_lines(annotation, &grid, &lines, next, next + CONTEXT_LINES - 1, NULL);
    grid_print(&grid, stream);
    text_list_free(&lines);
}

void print_annotated_sources(const struct result *result, const struct u32_array *metrics,
                             FILE *stream)
{
    struct annotation annotation = {.result = result};
    for (size_t i = 0; i < metrics->count; i++)
        if (result->metrics.items[metrics->items[i]].kind == METRIC_ADDITIVE)
            ARRAY_PUSH(&annotation.metrics, &result->metrics.items[metrics->items[i]]);
    sum_by_line(&annotation);
    for (uint64_t source = 0; source < result->sources.count; source++)
        if (peek_cost(&annotation, source))
            print_source(&annotation, source, stream);
    table_free(&annotation.costs);
    free(annotation.metrics.items);
}
