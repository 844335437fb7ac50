/* Typed tables of 64-bit cells: the one shape in which results are reduced, stored and rendered.
 *
 * Columns are declared as "NAME[:TYPE[=PARAMETER]]", separated by spaces:
 *
 *     table_create("lines", "Hottest lines", "stream:label=instr|data address:hex count");
 */
#pragma once

#include "base/number.h"
#include "base/text.h"

/* NO_VALUE is an empty cell in every type but COLUMN_HEX. */
enum column_type {
    COLUMN_COUNT,  /* the default; times ten to the PARAMETER, if there is one */
    COLUMN_TOTAL,  /* a value of the metric that the previous column names, if that is one */
    COLUMN_ID,     /* a number that is not an amount */
    COLUMN_HEX,    /* an address or a mask */
    COLUMN_BYTES,  /* an amount of memory */
    COLUMN_REAL,   /* the bits of a double */
    COLUMN_FIXED,  /* a number times ten to the PARAMETER */
    COLUMN_LABEL,  /* an index into the parameter's "|"-separated words */
    COLUMN_TEXT,   /* an index into the profile's texts */
    COLUMN_FILE,   /* likewise, of a source file's path as it was recorded */
    COLUMN_MODULE, /* an index into the profile's modules */
    COLUMN_SYMBOL, /* PARAMETER bytes at an ELF address in the previous column's module */
    COLUMN_CODE,   /* an instruction at an ELF address in the previous column's module */
    COLUMN_TYPE_COUNT
};

struct column {
    char *name;
    enum column_type type;
    uint64_t extent;         /* of a COLUMN_SYMBOL; the decimals of a number */
    struct text_list labels; /* of a COLUMN_LABEL */
};

struct table {
    char *name;
    char *title; /* empty for a table that the text summary leaves out */
    char *declaration;
    struct column *columns;
    size_t width;
    size_t rows;
    struct u64_array cells;
};

/* A bad declaration gives a width of 0. Release with table_free. */
struct table table_create(const char *name, const char *title, const char *declaration);
/* A scratch table, whose columns need no names. */
struct table table_of_width(size_t width);
void table_free(struct table *table);

/* Drops the rows, and frees their memory. */
void table_clear(struct table *table);

/* Any text as a NAME in a declaration: "%" and two hex digits stand for a byte. The caller frees.
 */
char *column_name_encode(const char *name);

/* Appends a COLUMN_COUNT with any name. */
void declaration_add_column(char **declaration, const char *name, unsigned decimals);

/* Copies `width` cells, or zeros for NULL. The result is valid until the table next grows. */
uint64_t *table_add(struct table *table, const uint64_t *row);

static inline uint64_t *table_row(const struct table *table, size_t row)
{
    return table->cells.items + row * table->width;
}

/* Points `row` at each row in turn. The table must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable.
#define FOR_ROWS(type, row, table) \
    for (type *row = (table)->cells.items; row && row < table_row(table, (table)->rows); \
         row += (table)->width)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t table_bytes(const struct table *table)
{
    return table->rows * table->width * sizeof(uint64_t);
}

/* Returns `width` if there is none. */
size_t table_find_column(const struct table *table, const char *name);

/* Replaces each text cell n that is not empty with numbers[n]. */
void table_renumber_texts(struct table *table, const uint64_t *numbers);

uint64_t cell_from_real(double value);
double cell_to_real(uint64_t cell);

/* Rows order by one descending column if there is one, then by their leading columns, ascending. */
struct row_order {
    size_t keys;
    bool ranked;
    size_t ranking_column;
};

static inline struct row_order order_by_keys(size_t keys)
{
    return (struct row_order){.keys = keys};
}

static inline struct row_order order_by_largest(size_t column, size_t keys)
{
    return (struct row_order){.keys = keys, .ranked = true, .ranking_column = column};
}

int compare_rows(struct row_order order, const uint64_t *left, const uint64_t *right);
void table_sort(struct table *table, struct row_order order);

/* Sorts by the first `keys` columns, and adds up the other columns of rows with equal keys. */
void table_sum_by_key(struct table *table, size_t keys);

/* Sums rows by key as they come, in memory proportional to the distinct keys.
 * Finish with table_sum_by_key. */
struct row_sums {
    struct table table;
    size_t keys;
    size_t summed_rows;
};

void row_sums_add(struct row_sums *sums, const uint64_t *row);

/* For rows that were added to the table directly. */
void row_sums_tidy(struct row_sums *sums);

/* Keeps the first `limit` of the rows offered, in memory proportional to the limit. */
struct top_rows {
    struct table table;
    struct row_order order;
    uint64_t limit;
    bool has_cutoff;
};

void top_rows_offer(struct top_rows *top, const uint64_t *row);

/* Sorts, and drops the rows past the limit. */
void top_rows_trim(struct top_rows *top);
