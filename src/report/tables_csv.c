/* The files in tables/. Some have millions of rows, so lines are put together in a buffer. */
#include "base/digits.h"
#include "report/cells.h"
#include "report/formats.h"

enum { SHORT_TEXT = 64, FLUSH_SIZE = 1 << 16 };

/* A label or a text that a column had lately, if it is short and needs no escapes. */
struct plain_text {
    uint64_t cell; /* plus 1 */
    size_t length;
    char text[SHORT_TEXT];
};

enum { REMEMBERED_TEXTS = 64 };

struct table_writer {
    const struct result *result;
    const struct table *schema;
    FILE *stream;
    char *buffer;
    char *end;
    struct plain_text *texts; /* by column, direct-mapped */
};

static void flush(struct table_writer *writer)
{
    fwrite_unlocked(writer->buffer, 1, (size_t)(writer->end - writer->buffer), writer->stream);
    writer->end = writer->buffer;
}

static void put_text(struct table_writer *writer, const uint64_t *row, size_t column)
{
    struct plain_text *known =
        &writer->texts[column * REMEMBERED_TEXTS + row[column] % REMEMBERED_TEXTS];
    if (known->cell == row[column] + 1) {
        memcpy(writer->end, known->text, SHORT_TEXT);
        writer->end += known->length;
        return;
    }

    char *text = table_cell_text(writer->result, writer->schema, row, column, FOR_PROGRAMS);
    size_t length = strlen(text);
    if (writer->schema->columns[column].type <= COLUMN_FILE && length <= SHORT_TEXT &&
        csv_text_is_plain(text)) {
        *known = (struct plain_text){.cell = row[column] + 1, .length = length};
        memcpy(known->text, text, length);
    }
    flush(writer);
    write_csv_text(writer->stream, text);
    free(text);
}

static unsigned decimals_of_named(const struct result *result, uint64_t name)
{
    const struct metric *metric =
        metrics_find_additive(&result->metrics, profile_text(result->profile, name));
    return metric ? metric->decimals : 0;
}

static void write_row(struct table_writer *writer, const uint64_t *row)
{
    const struct table *schema = writer->schema;
    for (size_t i = 0; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];
        if (row[i] == NO_VALUE && column->type != COLUMN_HEX)
            *writer->end = '\0';
        else if (column->type == COLUMN_TOTAL && i > 0)
            writer->end =
                put_amount(writer->end, row[i], decimals_of_named(writer->result, row[i - 1]));
        else if (column->type == COLUMN_HEX || column->type == COLUMN_REAL)
            writer->end = stpcpy(writer->end, number_cell_text(column, row[i], FOR_PROGRAMS).text);
        else if (column_is_text(column))
            put_text(writer, row, i);
        else
            writer->end = put_amount(writer->end, row[i], (unsigned)column->extent);
        *writer->end++ = ',';
    }
    writer->end[-1] = '\n';
    if (writer->end - writer->buffer >= FLUSH_SIZE)
        flush(writer);
}

static bool write_table(const struct report *report, const struct profile_table *table,
                        struct error *error)
{
    const struct table *schema = &table->schema;
    struct output output;
    char *name = text_format("tables/%s.csv", schema->name);
    bool opened = output_open(&output, report->folder, name, error);
    free(name);
    if (!opened)
        return false;
    for (size_t column = 0; column < schema->width; column++) {
        write_csv_text(output.stream, schema->columns[column].name);
        putc(column + 1 < schema->width ? ',' : '\n', output.stream);
    }

    struct table_writer writer = {
        report->result, schema, output.stream,
        .buffer = allocate(FLUSH_SIZE + schema->width * (SHORT_TEXT + 1), 1),
        .texts = allocate(schema->width * REMEMBERED_TEXTS, sizeof *writer.texts)};
    writer.end = writer.buffer;
    struct row_cursor cursor = row_cursor_open(report->result->profile, table);
    for (const uint64_t *row; !ferror_unlocked(output.stream) && (row = row_cursor_next(&cursor));)
        write_row(&writer, row);
    row_cursor_close(&cursor);
    flush(&writer);
    free(writer.buffer);
    free(writer.texts);
    return output_close(&output, error);
}

bool write_tables(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    FOR_EACH (const struct profile_table, table, &result->profile->tables)
        if (!(features_table_flags(result->features, table->schema.name) & TABLE_INTERNAL) &&
            !write_table(report, table, error))
            return false;
    return true;
}
