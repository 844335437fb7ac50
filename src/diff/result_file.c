#include "diff/result_file.h"

#include "base/csv_fields.h"
#include "base/decimal.h"
#include "system/path.h"
#include "system/text_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ID, PARENT, KIND, MODULE, FILE_NAME, FUNCTION, LINE, END_LINE, FIRST_METRIC };

static const char HEADER[] = "id,parent,kind,module,file,function,line,end_line,";

/* Of a metric that adds up, each value has few decimals, and the lines' sum is the program's. */
struct column_sum {
    billionths of_program;
    billionths of_lines;
    bool is_inexact;
};

struct result_reader {
    struct result_file *result;
    FILE *stream;
    size_t line_number;
    char *line;
    size_t line_capacity;
    char *row;
    struct csv_fields fields;
    struct u32_array holders;      /* by row: the item that takes its cost */
    ARRAY(struct column_sum) sums; /* by metric */
};

/* Skips blank lines, and joins those of a quoted field. */
static bool read_row(struct result_reader *reader)
{
    free(reader->row);
    reader->row = NULL;
    bool is_open = false;
    while (getline(&reader->line, &reader->line_capacity, reader->stream) >= 0) {
        reader->line_number++;
        char *text = reader->line + utf8_mark_length((uint8_t *)reader->line, strlen(reader->line));
        is_open = csv_has_open_quote(text, is_open);
        if (is_open || *text_trim(text))
            text_append(&reader->row, "%s", text);
        if (!is_open && reader->row)
            break;
    }
    return reader->row != NULL;
}

/* Undoes the apostrophe that keeps spreadsheets from evaluating a text. */
static const char *without_guard(const char *field)
{
    return field + (field[0] == '\'' && field[1] && strchr("=+-@", field[1]));
}

static uint32_t add_item(struct result_reader *reader, enum item_kind kind, uint32_t parent)
{
    struct result_file *result = reader->result;
    char **fields = reader->fields.items;
    struct item item = {
        .kind = kind,
        .parent = parent,
        .module = string_pool_add(&result->texts, without_guard(fields[MODULE])),
        .file = string_pool_add(&result->texts, without_guard(fields[FILE_NAME])),
        .function = string_pool_add(&result->texts, without_guard(fields[FUNCTION])),
        .line = (uint32_t)strtoul(fields[LINE], NULL, 10),
        .end_line = (uint32_t)strtoul(fields[END_LINE], NULL, 10),
    };
    ARRAY_PUSH(&result->items, item);
    return (uint32_t)result->items.count - 1;
}

/* A cell holds a number, a thread's name such as p0.t1, or nothing. */
static bool read_value(const char *field, long double *value)
{
    char *end;
    *value = strtold(field, &end);
    if (end == field)
        *value = NAN;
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
    char **fields = reader->fields.items;
    size_t rows = reader->holders.count;
    uint64_t id;
    uint64_t parent = 0;
    if (reader->fields.count != FIRST_METRIC + result->metrics.count ||
        !text_to_u64(fields[ID], &id) || id != rows ||
        (rows > 0 && (!text_to_u64(fields[PARENT], &parent) || parent >= rows)))
        return false;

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
            return false;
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
    if (!read_row(reader) || !text_starts_with(reader->row, HEADER) ||
        !csv_split(reader->row, ',', &reader->fields))
        return false;
    for (size_t i = FIRST_METRIC; i < reader->fields.count; i++) {
        text_list_add(&reader->result->metrics, without_guard(reader->fields.items[i]));
        ARRAY_PUSH(&reader->sums, (struct column_sum){0});
    }
    return true;
}

static bool read_rows(struct result_reader *reader, struct error *error)
{
    struct result_file *result = reader->result;
    if (!read_header(reader))
        return FAIL(error,
                    "%s: line 1: not the columns of an hpcmem result; give the result's "
                    "folder, with its experiment.csv as hpcmem wrote it",
                    result->path);
    while (read_row(reader))
        if (!csv_split(reader->row, ',', &reader->fields) || !add_row(reader))
            return FAIL(error,
                        "%s: line %zu: cut short, sorted or reformatted; write the result again",
                        result->path, reader->line_number);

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
                "%s: its rows do not add up to its totals, so some are missing; write the "
                "result again",
                result->path);
}

static void close_reader(struct result_reader *reader)
{
    fclose(reader->stream);
    free(reader->line);
    free(reader->row);
    free(reader->fields.items);
    free(reader->holders.items);
    free(reader->sums.items);
}

static bool read_cells(struct result_reader *reader, const char *header, size_t width,
                       struct text_list *cells)
{
    if (!read_row(reader) || !text_equal(reader->row, header))
        return false;
    while (read_row(reader)) {
        if (!csv_split(reader->row, ',', &reader->fields) || reader->fields.count != width)
            return false;
        for (size_t i = 0; i < width; i++)
            text_list_add(cells, without_guard(reader->fields.items[i]));
    }
    return true;
}

static bool read_table(const char *folder, const char *name, const char *header, size_t width,
                       struct result_table *table, struct error *error)
{
    char *path = path_join(folder, name);
    struct result_reader reader = {.stream = fopen(path, "re")};
    table->exists = reader.stream != NULL;
    if (!table->exists && errno != ENOENT)
        error_set(error, EXIT_FAILED, "%s: %s; check its permissions", path, strerror(errno));
    if (table->exists && !read_cells(&reader, header, width, &table->cells))
        error_set(error, EXIT_FAILED,
                  "%s: line %zu: cut short or reformatted; write the result again", path,
                  (size_t)max_u64(reader.line_number, 1));
    if (table->exists)
        close_reader(&reader);
    free(path);
    return !error_is_set(error);
}

static bool read_tables(struct result_file *result, struct error *error)
{
    /* Beside a renamed copy lie another result's tables, if any. */
    if (!text_equal(path_base_name(result->path), "experiment.csv"))
        return true;
    char *folder = path_folder(result->path);
    bool ok = read_table(folder, "tables/settings.csv", "option,value", SETTING_WIDTH,
                         &result->settings, error) &&
              read_table(folder, "tables/limits.csv", "limit,ends_early,note", LIMIT_WIDTH,
                         &result->limits, error) &&
              read_table(folder, "tables/totals.csv", "metric,value", SUM_WIDTH, &result->totals,
                         error) &&
              read_table(folder, "tables/advice.csv",
                         "order,kind,file,line,end_line,function,object,share_percent,basis,"
                         "gain_percent,evidence,remedy",
                         FOUND_WIDTH, &result->advice, error) &&
              read_table(folder, "tables/loop_traffic.csv",
                         "file,line,end_line,function,share_percent,iterations,from_l2,"
                         "from_last_level,from_memory,to_memory",
                         TRAFFIC_WIDTH, &result->traffic, error);
    free(folder);
    return ok;
}

bool result_file_read(const char *path, struct result_file *result, struct error *error)
{
    *result = (struct result_file){.path = path_is_folder(path) ? path_join(path, "experiment.csv")
                                                                : text_copy(path)};
    struct result_reader reader = {.result = result, .stream = fopen(result->path, "re")};
    if (!reader.stream)
        return FAIL(error, "%s: %s; give a result that was written with the format csv",
                    result->path, strerror(errno));
    bool ok = read_rows(&reader, error);
    close_reader(&reader);
    return ok && read_tables(result, error);
}

bool result_file_has_limit(const struct result_file *result, const char *name)
{
    for (size_t row = 0; row < result->limits.cells.count; row += LIMIT_WIDTH)
        if (text_equal(result->limits.cells.items[row + LIMIT_NAME], name))
            return true;
    return false;
}

void result_file_free(struct result_file *result)
{
    free(result->path);
    text_list_free(&result->settings.cells);
    text_list_free(&result->limits.cells);
    text_list_free(&result->totals.cells);
    text_list_free(&result->advice.cells);
    text_list_free(&result->traffic.cells);
    text_list_free(&result->metrics);
    free(result->is_additive);
    free(result->items.items);
    free(result->values.items);
    string_pool_free(&result->texts);
}
