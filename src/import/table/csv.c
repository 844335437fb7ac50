/* A user's table as CSV, the way that spreadsheets save it. */
#include "base/csv_fields.h"
#include "import/formats.h"
#include "import/line_reader.h"
#include "import/table/columns.h"

#include <inttypes.h>
#include <string.h>

enum { TITLE_LINES = 16, LONGEST_ROW = 1 << 20 };

static const char SEPARATORS[] = ",;\t| ";

struct csv_reader {
    struct line_reader lines;
    char separator;
    struct csv_fields fields;
    struct buffer row;        /* for a row of several lines */
    struct u32_array columns; /* the fields that have a name */
    size_t width;
    struct user_table table;
};

/* The separator with which the line names the columns of a table, or 0. Sets the names. */
static char read_header(const char *line, struct text_list *names)
{
    struct csv_fields fields = {0};
    const char *separator = SEPARATORS;
    for (; *separator; separator++) {
        char *text = text_copy(line + strspn(line, "#"));
        text_list_free(names);
        for (size_t i = 0; i == 0 ? csv_split(text, *separator, &fields) : i < fields.count; i++)
            text_list_add(names, fields.items[i]);
        free(text);
        if (table_shape_of(names) != NO_TABLE)
            break;
    }
    free(fields.items);
    return *separator;
}

static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    struct line_peeker lines = line_peeker_open(stream);
    struct text_list names = {0};
    bool found = false;
    for (const char *line;
         !found && lines.count < TITLE_LINES && (line = line_peeker_next(&lines));)
        found = read_header(line, &names) != 0;
    text_list_free(&names);
    line_peeker_close(&lines);
    return found;
}

/* A quoted field can hold line breaks. */
static char *read_row_text(struct csv_reader *reader)
{
    char *line = line_reader_next(&reader->lines);
    if (line && reader->lines.length >= STREAM_WINDOW) {
        line_reader_fail(&reader->lines, "longer than the limit of %s; check the line ends",
                         format_size(STREAM_WINDOW).text);
        return NULL;
    }
    if (!line || !csv_has_open_quote(line, false))
        return line;

    uint64_t first = reader->lines.number;
    reader->row.count = 0;
    for (bool is_open = false; line && reader->row.count < LONGEST_ROW;
         line = line_reader_next(&reader->lines)) {
        is_open = csv_has_open_quote(line, is_open);
        buffer_append(&reader->row, line, strlen(line));
        ARRAY_PUSH(&reader->row, is_open ? '\n' : '\0');
        if (!is_open)
            return (char *)reader->row.items;
    }
    reader->lines.number = first;
    line_reader_fail(&reader->lines,
                     "a quote is never closed; write a quote inside a field as \"\"");
    return NULL;
}

static size_t count_filled(const struct csv_fields *fields)
{
    size_t filled = 0;
    for (size_t i = 0; i < fields->count; i++)
        filled += *fields->items[i] != '\0';
    return filled;
}

static bool next_row(void *context, struct user_cell *cells, struct error *error)
{
    (void)error;
    struct csv_reader *reader = context;
    struct csv_fields *fields = &reader->fields;
    do {
        char *text = read_row_text(reader);
        if (!text)
            return false;
        if (!csv_split(text, reader->separator, fields))
            return line_reader_fail(&reader->lines,
                                    "a stray quote; write a quote inside a field as \"\"");
    } while (count_filled(fields) == 0);

    size_t needed = *ARRAY_LAST(&reader->columns) + 1;
    while (fields->count > reader->width && !**ARRAY_LAST(fields))
        fields->count--;
    if (fields->count < needed || fields->count > reader->width)
        return line_reader_fail(
            &reader->lines,
            "%zu fields, but the header has %zu; complete or remove the row, and quote "
            "fields that hold the separator",
            fields->count, reader->width);
    for (size_t i = 0; i < reader->columns.count; i++)
        cells[i].text = fields->items[reader->columns.items[i]];
    return true;
}

static char *name_row(const void *context)
{
    const struct csv_reader *reader = context;
    return text_format("%s: line %" PRIu64, reader->lines.stream->where, reader->lines.number);
}

static bool read_table(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    struct csv_reader reader = {.lines = line_reader_open(stream, task, error)};
    reader.table =
        (struct user_table){.context = &reader, .next_row = next_row, .name_row = name_row};
    struct text_list header = {0};
    for (const char *line; !reader.separator && (line = line_reader_next(&reader.lines));)
        reader.separator = read_header(line, &header);

    /* Where the point groups thousands, the comma is the decimal mark and separates no fields. */
    reader.table.has_decimal_points = reader.separator == ',';

    /* A column without a name is a spreadsheet's margin, or a data frame's index. */
    reader.width = header.count;
    for (uint32_t i = 0; i < header.count; i++) {
        if (*header.items[i]) {
            ARRAY_PUSH(&reader.columns, i);
            text_list_add(&reader.table.names, header.items[i]);
        }
    }
    if (line_reader_is_complete(&reader.lines))
        import_user_table(&reader.table, stream->path, task, error);

    text_list_free(&header);
    text_list_free(&reader.table.names);
    free(reader.columns.items);
    free(reader.fields.items);
    free(reader.row.items);
    return !error_is_set(error);
}

const struct importer csv_importer = {
    .name = "CSV table",
    .kind = "table",
    .likely_names = "*.[ct]sv*",
    .unknown_cause = "none of its first lines is a header; name the columns " TABLE_SHAPES,
    .recognises = recognises,
    .read = read_table,
};
