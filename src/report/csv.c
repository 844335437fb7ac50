/* experiment.csv, and the files in tables/. */
#include "report/cells.h"
#include "report/report.h"

/* RFC 4180 has CRLF here. Every reader takes LF, and shell tools take nothing else. */
static const char CSV_LINE_END[] = "\n";

static void write_field(FILE *stream, const char *text)
{
    putc_unlocked(',', stream);
    write_csv_text(stream, text);
}

static const char *enclosing_name(const struct scope_tree *tree, uint32_t scope, unsigned kinds)
{
    uint32_t holder = scope_tree_enclosing(tree, scope, kinds);
    return holder == NO_INDEX ? "" : tree->scopes.items[holder].name;
}

static void write_scope(const struct profile *profile, const uint32_t *ids, uint32_t number,
                        FILE *stream)
{
    const struct scope_tree *tree = &profile->tree;
    const struct scope *scope = &tree->scopes.items[number];
    fprintf(stream, "%u,", ids[number]);
    if (number > 0)
        fprintf(stream, "%u", ids[scope->parent]);
    write_field(stream, scope_kind_names[scope->kind]);
    write_field(stream, enclosing_name(tree, number, KIND_BIT(SCOPE_MODULE)));
    write_field(stream, scope->file);
    write_field(stream, enclosing_name(tree, number, FUNCTION_KINDS));
    if (scope->kind >= SCOPE_FUNCTION)
        fprintf(stream, ",%u,%u", scope->line, scope->end_line);
    else
        fputs(",,", stream);

    for (size_t m = 0; m < profile->metrics.count; m++) {
        const struct metric *metric = &profile->metrics.items[m];
        if (!metric->is_shown)
            continue;
        putc_unlocked(',', stream);
        fputs_unlocked(metric_cell_text(profile, metric, metric->cells[number], FOR_PROGRAMS).text,
                       stream);
    }
    fputs(CSV_LINE_END, stream);
}

bool write_experiment_csv(const struct report *report, struct error *error)
{
    const struct profile *profile = report->profile;
    struct output output;
    if (!output_open(&output, report->folder, "experiment.csv", error))
        return false;
    fputs("id,parent,kind,module,file,function,line,end_line", output.stream);
    for (size_t m = 0; m < profile->metrics.count; m++)
        if (profile->metrics.items[m].is_shown)
            write_field(output.stream, profile->metrics.items[m].name);
    fputs(CSV_LINE_END, output.stream);

    uint32_t *ids = allocate(profile->tree.scopes.count, sizeof *ids);
    for (uint32_t place = 0; place < profile->tree.scopes.count; place++) {
        ids[profile->order[place]] = place;
        write_scope(profile, ids, profile->order[place], output.stream);
    }
    free(ids);
    return output_close(&output, error);
}

static void write_row(const struct profile *profile, const struct table *schema,
                      const uint64_t *row, FILE *stream)
{
    for (size_t column = 0; column < schema->width; column++) {
        char *text = table_cell_text(profile, schema, row, column, FOR_PROGRAMS);
        if (column > 0)
            putc_unlocked(',', stream);
        if (column_is_text(&schema->columns[column]))
            write_csv_text(stream, text);
        else
            fputs_unlocked(text, stream);
        free(text);
    }
    fputs(CSV_LINE_END, stream);
}

static bool write_table(const struct report *report, const struct reduced_table *table,
                        struct error *error)
{
    const struct table *schema = &table->schema;
    struct output output;
    char *name = text_format("tables/%s.csv", schema->name);
    bool opened = output_open(&output, report->folder, name, error);
    free(name);
    if (!opened)
        return false;
    write_csv_text(output.stream, schema->columns[0].name);
    for (size_t column = 1; column < schema->width; column++)
        write_field(output.stream, schema->columns[column].name);
    fputs(CSV_LINE_END, output.stream);

    struct row_cursor cursor = row_cursor_open(report->profile->reduced, table, error);
    for (const uint64_t *row; !ferror(output.stream) && (row = row_cursor_next(&cursor));)
        write_row(report->profile, schema, row, output.stream);
    row_cursor_close(&cursor);
    return output_close(&output, error) && !error_is_set(error);
}

bool write_tables(const struct report *report, struct error *error)
{
    const struct reduced_profile *reduced = report->profile->reduced;
    for (size_t i = 0; i < reduced->tables.count; i++)
        if (!reduced_is_internal(&reduced->tables.items[i]) &&
            !write_table(report, &reduced->tables.items[i], error))
            return false;
    return true;
}
