#include "diff/result_file.h"

#include "base/decimal.h"
#include "diff/row_reader.h"
#include "system/path.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { ID, PARENT, KIND, MODULE, FILE_NAME, FUNCTION, LINE, END_LINE, FIRST_METRIC };

static const char COLUMNS[] = "id parent kind module file function line end_line";

/* Of a metric that adds up, each value has few decimals, and the lines' sum is the program's. */
struct column_sum {
    billionths of_program;
    billionths of_lines;
    bool is_inexact;
};

struct result_reader {
    struct result_file *result;
    struct row_reader rows;
    struct u32_array holders;      /* by row: the item that takes its cost */
    ARRAY(struct column_sum) sums; /* by metric */
};

static uint32_t add_item(struct result_reader *reader, enum item_kind kind, uint32_t parent)
{
    struct result_file *result = reader->result;
    char **fields = reader->rows.fields.items;
    struct item item = {
        .kind = kind,
        .parent = parent,
        .module = string_pool_add(&result->texts, row_reader_text(&reader->rows, MODULE)),
        .file = string_pool_add(&result->texts, row_reader_text(&reader->rows, FILE_NAME)),
        .function = string_pool_add(&result->texts, row_reader_text(&reader->rows, FUNCTION)),
        .line = (uint32_t)strtoul(fields[LINE], NULL, 10),
        .end_line = (uint32_t)strtoul(fields[END_LINE], NULL, 10),
    };
    ARRAY_PUSH(&result->items, item);
    return (uint32_t)result->items.count - 1;
}

/* A cell holds a number, a thread's name such as p0.t1, or nothing. */
static bool read_value(const char *field, long double *value)
{
    /* From here on, spreadsheets save six digits and an exponent. */
    const long double rounded = 1e11L;
    char *end;
    *value = strtold(field, &end);
    if (end == field)
        *value = NAN;
    if (*value >= rounded && strchr(field, 'E'))
        return false;
    return !*end || (field[0] == 'p' && strstr(field, ".t"));
}

static void add_exactly(struct column_sum *sum, billionths *part, const char *field)
{
    char *end;
    *part += (billionths)strtoull(field, &end, 10) * BILLION;
    size_t decimals = *end == '.' ? strspn(end + 1, "0123456789") : 0;
    if (!isdigit((unsigned char)*field) || decimals > MOST_DECIMALS ||
        end[decimals + (decimals > 0)])
        sum->is_inexact = true;
    else if (decimals > 0)
        *part += (billionths)strtoull(end + 1, NULL, 10) * POWERS_OF_TEN[MOST_DECIMALS - decimals];
}

static bool add_row(struct result_reader *reader)
{
    struct result_file *result = reader->result;
    char **fields = reader->rows.fields.items;
    size_t rows = reader->holders.count;
    uint64_t id;
    uint64_t parent = 0;
    if (!text_to_u64(fields[ID], &id) || id != rows ||
        (rows > 0 && (!text_to_u64(fields[PARENT], &parent) || parent >= rows)))
        return FAIL(reader->rows.error,
                    "%s: line %zu: cut short, sorted or reformatted; " WRITE_AGAIN, result->path,
                    reader->rows.line_number);

    uint32_t holder = rows ? reader->holders.items[parent] : 0;
    bool is_phase = text_equal(fields[KIND], "phase");
    bool is_line = text_equal(fields[KIND], "line");
    bool is_loop = text_equal(fields[KIND], "loop");
    bool is_leaf = is_line || (is_phase && parent == 0);
    enum item_kind kind = is_loop ? ITEM_LOOP : ITEM_FUNCTION;
    bool is_item = rows == 0 || is_loop || is_phase || text_equal(fields[KIND], "function");
    if (is_item)
        holder = add_item(reader, rows == 0 ? ITEM_PROGRAM : kind, holder);
    ARRAY_PUSH(&reader->holders, holder);
    for (size_t m = 0; m < result->metrics.count; m++) {
        long double value;
        if (!read_value(fields[FIRST_METRIC + m], &value))
            return row_reader_reject_number(&reader->rows, FIRST_METRIC + m);
        if (is_item)
            ARRAY_PUSH(&result->values, is_loop ? 0 : value);
        if (is_line && result->items.items[holder].kind == ITEM_LOOP)
            item_values(result, holder)[m] += value;
        struct column_sum *sum = &reader->sums.items[m];
        if (rows == 0)
            add_exactly(sum, &sum->of_program, fields[FIRST_METRIC + m]);
        if (is_leaf)
            add_exactly(sum, &sum->of_lines, fields[FIRST_METRIC + m]);
    }
    return true;
}

static bool read_header(struct result_reader *reader)
{
    if (!row_reader_header(&reader->rows, COLUMNS,
                           "give a result's folder, with its experiment.csv as hpcmem wrote it"))
        return false;
    for (size_t i = FIRST_METRIC; i < reader->rows.fields.count; i++) {
        text_list_add(&reader->result->metrics, row_reader_text(&reader->rows, i));
        ARRAY_PUSH(&reader->sums, (struct column_sum){0});
    }
    return true;
}

static bool read_rows(struct result_reader *reader, struct error *error)
{
    struct result_file *result = reader->result;
    bool ok = read_header(reader);
    while (ok && row_reader_next(&reader->rows, FIRST_METRIC + result->metrics.count))
        ok = add_row(reader);
    if (error_is_set(error))
        return false;

    /* Ratios and spreads do not add up, and neither does a file that has lost rows. */
    result->is_additive = allocate(result->metrics.count, sizeof(bool));
    bool has_any = false;
    for (size_t m = 0; m < result->metrics.count; m++) {
        const struct column_sum *sum = &reader->sums.items[m];
        result->is_additive[m] = !sum->is_inexact && sum->of_lines == sum->of_program;
        has_any |= result->is_additive[m] && sum->of_lines > 0;
    }
    return has_any ||
           FAIL(error,
                "%s: its rows do not add up to its totals, so some are missing; " WRITE_AGAIN,
                result->path);
}

static bool read_tables(struct result_file *result, struct error *error)
{
    /* Beside a renamed copy lie another result's tables, if any. */
    if (!text_equal(path_base_name(result->path), "experiment.csv"))
        return true;
    char *folder = path_folder(result->path);
    bool ok = result_tables_read(folder, &result->tables, error);
    free(folder);
    return ok;
}

bool result_file_read(const char *path, struct result_file *result, struct error *error)
{
    *result = (struct result_file){.path = path_is_folder(path) ? path_join(path, "experiment.csv")
                                                                : text_copy(path)};
    struct result_reader reader = {
        .result = result, .rows = {fopen(result->path, "re"), result->path, .error = error}};
    if (!reader.rows.stream)
        return FAIL(error, "%s: %s; give a result that was written with the format csv",
                    result->path, strerror(errno));
    bool ok = read_rows(&reader, error);
    row_reader_close(&reader.rows);
    free(reader.holders.items);
    free(reader.sums.items);
    return ok && read_tables(result, error);
}

void result_file_free(struct result_file *result)
{
    free(result->path);
    result_tables_free(&result->tables);
    text_list_free(&result->metrics);
    free(result->is_additive);
    free(result->items.items);
    free(result->values.items);
    string_pool_free(&result->texts);
}
