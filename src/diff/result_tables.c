#include "diff/result_tables.h"

#include "diff/row_reader.h"
#include "system/path.h"

#include <errno.h>
#include <string.h>

struct table_form {
    const char *file;
    const char *columns;
    const char *kinds; /* a letter for each column: t for text, and n for numbers */
};

/* Spreadsheets round long numbers to an exponent, and add separators and units. */
static bool is_plain_number(const char *text)
{
    enum { MOST_DIGITS = 20 };
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    const char *rest = text + whole;
    if (whole > 0 && *rest == '.')
        rest += 1 + strspn(rest + 1, digits);
    return whole <= MOST_DIGITS && !*rest;
}

static void read_cells(struct row_reader *reader, struct table_form form, struct text_list *cells)
{
    size_t width = strlen(form.kinds);
    bool ok = row_reader_header(reader, form.columns, WRITE_AGAIN);
    while (ok && row_reader_next(reader, width)) {
        for (size_t i = 0; ok && i < width; i++)
            ok = form.kinds[i] == 't' || is_plain_number(reader->fields.items[i]) ||
                 row_reader_reject_number(reader, i);
        for (size_t i = 0; ok && i < width; i++)
            text_list_add(cells, row_reader_text(reader, i));
    }
}

static bool read_table(const char *folder, struct table_form form, struct result_table *table,
                       struct error *error)
{
    char *path = path_join(folder, form.file);
    struct row_reader reader = {fopen(path, "re"), path, .error = error};
    table->exists = reader.stream != NULL;
    if (table->exists) {
        read_cells(&reader, form, &table->cells);
        row_reader_close(&reader);
    } else if (errno != ENOENT) {
        error_set(error, EXIT_FAILED, "%s: %s; check its permissions", path, strerror(errno));
    }
    free(path);
    return !error_is_set(error);
}

bool result_tables_read(const char *folder, struct result_tables *tables, struct error *error)
{
    static const struct table_form settings = {"tables/settings.csv", "option value", "tt"};
    static const struct table_form limits = {"tables/limits.csv", "limit ends_early note", "tnt"};
    static const struct table_form totals = {"tables/totals.csv", "metric value", "tn"};
    static const struct table_form advice = {
        "tables/advice.csv",
        "order kind file line end_line function object share_percent basis gain_percent evidence "
        "remedy",
        "nttnnttntntt"};
    static const struct table_form traffic = {
        "tables/loop_traffic.csv",
        "file line end_line function share_percent iterations from_l2 from_last_level from_memory "
        "to_memory",
        "tnntnnnnnn"};
    return read_table(folder, settings, &tables->settings, error) &&
           read_table(folder, limits, &tables->limits, error) &&
           read_table(folder, totals, &tables->totals, error) &&
           read_table(folder, advice, &tables->advice, error) &&
           read_table(folder, traffic, &tables->traffic, error);
}

void result_tables_free(struct result_tables *tables)
{
    text_list_free(&tables->settings.cells);
    text_list_free(&tables->limits.cells);
    text_list_free(&tables->totals.cells);
    text_list_free(&tables->advice.cells);
    text_list_free(&tables->traffic.cells);
}

bool result_tables_have_limit(const struct result_tables *tables, const char *name)
{
    for (size_t row = 0; row < tables->limits.cells.count; row += LIMIT_WIDTH)
        if (text_equal(tables->limits.cells.items[row + LIMIT_NAME], name))
            return true;
    return false;
}
