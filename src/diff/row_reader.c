#include "diff/row_reader.h"

#include "base/number.h"
#include "system/text_file.h"

#include <string.h>

/* Joins the lines of a quoted field. NULL at the end. */
static char *read_row(struct row_reader *reader)
{
    reader->row.count = 0;
    bool is_open = false;
    while ((is_open || reader->row.count == 0) &&
           getline(&reader->line, &reader->line_capacity, reader->stream) >= 0) {
        reader->line_number++;
        char *text = reader->line + utf8_mark_length((uint8_t *)reader->line, strlen(reader->line));
        is_open = csv_has_open_quote(text, is_open);
        if (reader->row.count > 0 || text[strspn(text, ", \t\r\n")])
            buffer_append(&reader->row, text, strlen(text));
    }
    if (reader->row.count == 0)
        return NULL;
    ARRAY_PUSH(&reader->row, '\0');
    return text_trim((char *)reader->row.items);
}

bool row_reader_header(struct row_reader *reader, const char *spaced_names, const char *remedy)
{
    char *row = read_row(reader);
    if (row && strchr(row, '\r'))
        return FAIL(reader->error, "%s: its lines end in CR alone; save it with LF or CRLF",
                    reader->path);
    if (row && !strchr(row, ',') && strpbrk(row, ";\t"))
        return FAIL(reader->error,
                    "%s: line %zu: semicolons or tabs separate its columns; save it with commas "
                    "and decimal points",
                    reader->path, reader->line_number);
    struct text_list names = text_split(spaced_names, " ");
    size_t found = 0;
    if (row && csv_split(row, ',', &reader->fields))
        while (found < min_u64(names.count, reader->fields.count) &&
               text_equal(reader->fields.items[found], names.items[found]))
            found++;
    bool ok =
        found == names.count ||
        FAIL(reader->error, "%s: line %ju: column %zu is not \"%s\"; %s", reader->path,
             (uintmax_t)max_u64(reader->line_number, 1), found + 1, names.items[found], remedy);
    text_list_free(&names);
    return ok;
}

bool row_reader_next(struct row_reader *reader, size_t width)
{
    char *row = read_row(reader);
    if (!row)
        return false;
    return (csv_split(row, ',', &reader->fields) && reader->fields.count == width) ||
           FAIL(reader->error,
                "%s: line %zu: cut short or reformatted, as it has not %zu columns; " WRITE_AGAIN,
                reader->path, reader->line_number, width);
}

const char *row_reader_text(const struct row_reader *reader, size_t column)
{
    const char *field = reader->fields.items[column];
    return field + (field[0] == '\'' && field[1] && strchr("=+-@", field[1]));
}

bool row_reader_reject_number(const struct row_reader *reader, size_t column)
{
    return FAIL(reader->error,
                "%s: line %zu: \"%.40s\" is not a plain number with all its digits, so it was "
                "reformatted; " WRITE_AGAIN,
                reader->path, reader->line_number, reader->fields.items[column]);
}

void row_reader_close(struct row_reader *reader)
{
    fclose(reader->stream);
    free(reader->line);
    free(reader->row.items);
    free(reader->fields.items);
}
