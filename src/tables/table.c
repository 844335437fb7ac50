#include "tables/table.h"

#include <string.h>

static const char *const type_names[COLUMN_TYPE_COUNT] = {
    [COLUMN_COUNT] = "count", [COLUMN_ID] = "id",         [COLUMN_HEX] = "hex",
    [COLUMN_BYTES] = "bytes", [COLUMN_REAL] = "real",     [COLUMN_LABEL] = "label",
    [COLUMN_TEXT] = "text",   [COLUMN_MODULE] = "module", [COLUMN_SYMBOL] = "symbol",
    [COLUMN_CODE] = "code",   [COLUMN_FILE] = "file",     [COLUMN_FIXED] = "fixed",
    [COLUMN_TOTAL] = "total",
};

char *column_name_encode(const char *name)
{
    char *encoded = text_copy("");
    for (; *name; name++)
        text_append(&encoded, isalnum((unsigned char)*name) || *name == '_' ? "%c" : "%%%02x",
                    (unsigned char)*name);
    return encoded;
}

static char *decode_column_name(const char *encoded)
{
    char *name = text_copy(encoded);
    char *out = name;
    for (const char *in = encoded; *in; out++) {
        bool is_escape =
            in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = *in;
        if (is_escape)
            *out = (char)strtoul((char[]){in[1], in[2], '\0'}, NULL, 16);
        in += is_escape ? 3 : 1;
    }
    *out = '\0';
    return name;
}

static bool parse_column(const char *declaration, bool follows_module, struct column *column)
{
    struct text_list words = text_split(declaration, ":=");
    const char *parameter = words.count > 2 ? words.items[2] : "";
    column->name = decode_column_name(words.count > 0 ? words.items[0] : "");
    while (words.count > 1 && column->type < COLUMN_TYPE_COUNT &&
           !text_equal(words.items[1], type_names[column->type]))
        column->type++;

    bool ok = words.count > 0 && column->type < COLUMN_TYPE_COUNT;
    if (column->type == COLUMN_LABEL)
        column->labels = text_split(parameter, "|");
    if (column->type == COLUMN_SYMBOL)
        ok = follows_module && text_to_u64(parameter, &column->extent);
    if (column->type == COLUMN_FIXED || (column->type == COLUMN_COUNT && *parameter))
        ok = text_to_u64(parameter, &column->extent) && column->extent <= MOST_DECIMALS;
    if (column->type == COLUMN_CODE)
        ok = follows_module;
    text_list_free(&words);
    return ok;
}

static void free_columns(struct table *table)
{
    for (size_t i = 0; i < table->width; i++) {
        free(table->columns[i].name);
        text_list_free(&table->columns[i].labels);
    }
    table->width = 0;
}

struct table table_create(const char *name, const char *title, const char *declaration)
{
    struct text_list words = text_split(declaration, " ");
    struct table table = {
        .name = text_copy(name),
        .title = text_copy(title),
        .declaration = text_copy(declaration),
        .columns = allocate(words.count, sizeof(struct column)),
        .width = words.count,
    };
    bool ok = true;
    for (size_t i = 0; i < words.count; i++) {
        bool follows_module = i > 0 && table.columns[i - 1].type == COLUMN_MODULE;
        ok &= parse_column(words.items[i], follows_module, &table.columns[i]);
    }
    if (!ok)
        free_columns(&table);
    text_list_free(&words);
    return table;
}

struct table table_of_width(size_t width)
{
    return (struct table){.columns = allocate(width, sizeof(struct column)), .width = width};
}

void table_free(struct table *table)
{
    free_columns(table);
    free(table->columns);
    free(table->name);
    free(table->title);
    free(table->declaration);
    free(table->cells.items);
    *table = (struct table){0};
}

void table_clear(struct table *table)
{
    free(table->cells.items);
    table->cells = (struct u64_array){0};
    table->rows = 0;
}

void declaration_add_column(char **declaration, const char *name, unsigned decimals)
{
    char *column = column_name_encode(name);
    text_append(declaration, " %s", column);
    if (decimals > 0)
        text_append(declaration, ":count=%u", decimals);
    free(column);
}

uint64_t *table_add(struct table *table, const uint64_t *row)
{
    ARRAY_RESERVE(&table->cells, (table->rows + 1) * table->width);
    uint64_t *added = table_row(table, table->rows++);
    size_t bytes = table->width * sizeof *added;
    return row ? memcpy(added, row, bytes) : memset(added, 0, bytes);
}

size_t table_find_column(const struct table *table, const char *name)
{
    size_t column = 0;
    while (column < table->width && !text_equal(table->columns[column].name, name))
        column++;
    return column;
}

void table_renumber_texts(struct table *table, const uint64_t *numbers)
{
    for (size_t column = 0; column < table->width; column++) {
        for (size_t row = 0; table->columns[column].type == COLUMN_TEXT && row < table->rows;
             row++) {
            uint64_t *cell = &table_row(table, row)[column];
            *cell = *cell == NO_VALUE ? NO_VALUE : numbers[*cell];
        }
    }
}

uint64_t cell_from_real(double value)
{
    uint64_t cell;
    memcpy(&cell, &value, sizeof cell);
    return cell;
}

double cell_to_real(uint64_t cell)
{
    double value;
    memcpy(&value, &cell, sizeof value);
    return value;
}

int compare_rows(struct row_order order, const uint64_t *left, const uint64_t *right)
{
    if (order.ranked && left[order.ranking_column] != right[order.ranking_column])
        return compare_u64(right[order.ranking_column], left[order.ranking_column]);
    for (size_t key = 0; key < order.keys; key++)
        if (left[key] != right[key])
            return compare_u64(left[key], right[key]);
    return 0;
}

struct sort_item {
    uint64_t key;
    size_t row;
};

struct radix_sort {
    struct sort_item *items;
    struct sort_item *spare;
    size_t count;
};

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS };

static void sort_by_digit(struct radix_sort *sort, unsigned shift)
{
    size_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < sort->count; i++)
        starts[(sort->items[i].key >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < sort->count; i++)
        sort->spare[starts[(sort->items[i].key >> shift) % DIGIT_VALUES]++] = sort->items[i];
    *sort = (struct radix_sort){sort->spare, sort->items, sort->count};
}

/* Stable, and spends no pass on digits that all rows share. */
static void sort_by_column(struct radix_sort *sort, const struct table *table, size_t column,
                           bool descending)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < sort->count; i++) {
        uint64_t cell = table_row(table, sort->items[i].row)[column];
        sort->items[i].key = descending ? ~cell : cell;
        varying |= sort->items[i].key ^ sort->items[0].key;
    }
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
        if ((varying >> shift) % DIGIT_VALUES)
            sort_by_digit(sort, shift);
}

static bool is_sorted(const struct table *table, struct row_order order, bool allows_ties)
{
    for (size_t row = 1; row < table->rows; row++)
        if (compare_rows(order, table_row(table, row - 1), table_row(table, row)) >= allows_ties)
            return false;
    return true;
}

static void copy_in_order(struct table *table, const struct sort_item *items)
{
    struct u64_array sorted = {0};
    ARRAY_RESERVE(&sorted, table->rows * table->width);
    for (size_t row = 0; row < table->rows; row++)
        memcpy(sorted.items + row * table->width, table_row(table, items[row].row),
               table->width * sizeof(uint64_t));
    free(table->cells.items);
    table->cells = sorted;
}

/* Slower for each row, but needs no second table. */
static void move_in_order(struct table *table, struct sort_item *items)
{
    size_t bytes = table->width * sizeof(uint64_t);
    uint64_t *held = allocate(1, bytes);
    for (size_t first = 0; first < table->rows; first++) {
        memcpy(held, table_row(table, first), bytes);
        for (size_t to = first, from; (from = items[to].row) != to; to = from) {
            memcpy(table_row(table, to), from == first ? held : table_row(table, from), bytes);
            items[to].row = to;
        }
    }
    free(held);
}

void table_sort(struct table *table, struct row_order order)
{
    if (is_sorted(table, order, true))
        return;
    size_t bytes = 2 * table->rows * sizeof(struct sort_item);
    struct sort_item *memory = allocate_table(bytes);
    struct radix_sort sort = {memory, memory + table->rows, table->rows};
    for (size_t row = 0; row < table->rows; row++)
        sort.items[row].row = row;
    for (size_t key = order.keys; key-- > 0;)
        sort_by_column(&sort, table, key, false);
    if (order.ranked)
        sort_by_column(&sort, table, order.ranking_column, true);

    enum { WIDE = 8 };
    if (table->width > WIDE)
        move_in_order(table, sort.items);
    else
        copy_in_order(table, sort.items);
    release_table(memory, bytes);
}

void table_sum_by_key(struct table *table, size_t keys)
{
    struct row_order order = order_by_keys(keys);
    if (is_sorted(table, order, false))
        return;
    table_sort(table, order);
    size_t kept = 0;
    for (size_t i = 0; i < table->rows; i++) {
        const uint64_t *row = table_row(table, i);
        if (kept > 0 && compare_rows(order, table_row(table, kept - 1), row) == 0) {
            for (size_t column = keys; column < table->width; column++)
                table_row(table, kept - 1)[column] += row[column];
        } else if (kept++ != i) {
            memcpy(table_row(table, kept - 1), row, table->width * sizeof *row);
        }
    }
    table->rows = kept;
}

void row_sums_add(struct row_sums *sums, const uint64_t *row)
{
    table_add(&sums->table, row);
    row_sums_tidy(sums);
}

void row_sums_tidy(struct row_sums *sums)
{
    enum { SLACK = 1 << 14 };
    if (sums->table.rows < 2 * sums->summed_rows + SLACK)
        return;
    table_sum_by_key(&sums->table, sums->keys);
    sums->summed_rows = sums->table.rows;
}

void top_rows_offer(struct top_rows *top, const uint64_t *row)
{
    enum { SLACK = 1024 };
    if (top->limit == 0)
        return;
    if (top->has_cutoff &&
        compare_rows(top->order, row, table_row(&top->table, top->limit - 1)) >= 0)
        return;
    table_add(&top->table, row);
    if (top->table.rows / 2 > saturating_add(top->limit, SLACK))
        top_rows_trim(top);
}

void top_rows_trim(struct top_rows *top)
{
    table_sort(&top->table, top->order);
    top->has_cutoff = top->table.rows >= top->limit;
    top->table.rows = min_u64(top->table.rows, top->limit);
}
