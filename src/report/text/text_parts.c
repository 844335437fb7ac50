#include "report/text/text_parts.h"

#include "report/cells.h"
#include "system/escape.h"

#include <string.h>

void print_heading(const struct result *result, uint64_t rows, FILE *stream)
{
    write_plain_text(stream, result->title);
    fprintf(stream, ": %s\n", result->extent);
    print_flagged_tables(result, TABLE_LEADS, rows, stream);
}

/* Wraps the text, whose lines all begin to the right of the lead. */
static void print_paragraph(const char *lead, const char *text, FILE *stream)
{
    enum { WIDTH = 100 };
    struct text_list words = text_split(text, " ");
    size_t indent = strlen(lead);
    size_t used = indent;
    fputs(lead, stream);
    for (size_t i = 0; i < words.count; i++) {
        size_t length = 1 + strlen(words.items[i]);
        if (i > 0 && used + length > WIDTH) {
            fprintf(stream, "\n%*s", (int)indent, "");
            used = indent;
        }
        putc(' ', stream);
        write_plain_text(stream, words.items[i]);
        used += length;
    }
    putc('\n', stream);
    text_list_free(&words);
}

void print_paragraphs(const char *heading, const struct text_list *paragraphs, FILE *stream)
{
    if (paragraphs->count > 0)
        fprintf(stream, "\n%s\n", heading);
    for (size_t i = 0; i < paragraphs->count; i++)
        print_paragraph("  -", paragraphs->items[i], stream);
}

static void print_diagnosis(const struct finding *finding, size_t number, bool is_in_full,
                            FILE *stream)
{
    char *lead = text_format("%3zu.", number);
    char *line = text_format("%s [%s]", finding->text, finding->kind);
    print_paragraph(lead, line, stream);
    free(line);
    free(lead);
    if (!is_in_full)
        return;
    print_paragraph("     Why  ", finding->cause, stream);
    print_paragraph("     Try  ", finding->remedy, stream);
    print_paragraph("     Gain ", finding->gain, stream);
}

void print_findings(const struct result *result, size_t most_in_full, size_t most, FILE *stream)
{
    if (result->findings.count > 0)
        fputs("\nFindings\n", stream);
    size_t diagnoses = 0;
    FOR_EACH (const struct finding, finding, &result->findings)
        if (finding->kind && ++diagnoses <= most)
            print_diagnosis(finding, diagnoses, diagnoses <= most_in_full, stream);
    if (diagnoses > most)
        fprintf(stream, "     (%zu more in experiment.txt)\n", diagnoses - most);
    FOR_EACH (const struct finding, finding, &result->findings)
        if (!finding->kind)
            print_paragraph("  -", finding->text, stream);
}

void grid_add_metric_columns(struct grid *grid, const struct metric *metric)
{
    grid_add_column(grid, metric->name, false);
    if (metric->has_percent)
        grid_add_column(grid, "%", false);
}

void grid_add_metric_cells(struct grid *grid, const struct result *result,
                           const struct metric *metric, uint64_t cell)
{
    grid_add(grid, metric_cell_text(result, metric, cell, FOR_PEOPLE).text);
    if (metric->has_percent)
        grid_add(grid, cell == NO_VALUE ? "" : format_percent(cell, metric->cells[0]).text);
}

/* Names go last, where their length cannot push the numbers apart. */
static struct u32_array order_columns(const struct table *schema)
{
    struct u32_array order = {0};
    for (int names = 0; names <= 1; names++)
        for (uint32_t column = 0; column < schema->width; column++)
            if ((schema->columns[column].type >= COLUMN_TEXT) == names)
                ARRAY_PUSH(&order, column);
    return order;
}

uint64_t print_table(const struct result *result, const struct profile_table *table, uint64_t limit,
                     FILE *stream)
{
    const struct table *schema = &table->schema;
    putc('\n', stream);
    write_plain_text(stream, schema->title);
    putc('\n', stream);

    struct u32_array order = order_columns(schema);
    struct grid grid = {0};
    for (size_t i = 0; i < order.count; i++)
        grid_add_column(&grid, schema->columns[order.items[i]].name,
                        column_is_text(&schema->columns[order.items[i]]));

    bool has_groups = schema->columns[0].type == COLUMN_LABEL;
    struct pair_map seen = {0};
    uint64_t shown = 0;
    struct row_cursor cursor = row_cursor_open(result->profile, table);
    for (const uint64_t *row; (has_groups || shown < limit) && (row = row_cursor_next(&cursor));) {
        if (has_groups && (*pair_map_slot(&seen, row[0], 0))++ >= limit)
            continue;
        shown++;
        for (size_t i = 0; i < order.count; i++)
            grid_take(&grid, table_cell_text(result, schema, row, order.items[i], FOR_PEOPLE));
    }
    row_cursor_close(&cursor);
    grid_print(&grid, stream);
    pair_map_free(&seen);
    free(order.items);
    return table->rows - shown;
}

void print_flagged_tables(const struct result *result, enum table_flag flag, uint64_t limit,
                          FILE *stream)
{
    struct table_specs specs = features_tables(result->features);
    for (size_t i = 0; i < specs.count; i++) {
        const struct profile_table *table = profile_find(result->profile, specs.items[i].name);
        if (specs.items[i].flags & flag && table && (table->rows > 0 || flag == TABLE_LEADS))
            print_table(result, table, limit, stream);
    }
    free(specs.items);
}
