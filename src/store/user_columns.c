#include "store/user_columns.h"

#include "base/number.h"
#include "store/h5_table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PIECE_ROWS = 1 << 14, LONGEST_STRING = 1 << 12 };

enum cell_type { CELL_UNSIGNED, CELL_SIGNED, CELL_REAL, CELL_FIXED_TEXT, CELL_POINTED_TEXT };

struct stored_column {
    hid_t dataset;
    hid_t memory_type;
    enum cell_type type;
    size_t cell_size;
    bool is_single; /* a floating-point type of fewer bits than a double */
    bool is_scalar; /* one value for all rows */
    char *piece;
    size_t piece_rows;
    struct short_text spelled; /* a number that is not whole, or negative */
};

struct column_reader {
    const char *path;
    hid_t file;
    const struct text_list *names;
    ARRAY(struct stored_column) columns;
    uint64_t rows;
    uint64_t next;
};

static struct text_list list_datasets(hid_t file)
{
    struct text_list names = {0};
    H5G_info_t group = {0};
    H5Gget_info(file, &group);
    for (hsize_t i = 0; i < group.nlinks; i++) {
        char name[LONGEST_STRING] = "";
        H5Lget_name_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, sizeof name,
                           H5P_DEFAULT);
        hid_t dataset = h5_open_dataset(&(struct h5_file){.id = file}, name);
        if (dataset >= 0) {
            text_list_add(&names, name);
            H5Dclose(dataset);
        }
    }
    return names;
}

struct text_list user_columns_list(const char *path)
{
    hid_t file = h5_open_for_reading(path);
    struct text_list names = list_datasets(file);
    H5Fclose(file);
    return names;
}

static bool choose_type(struct stored_column *column)
{
    hid_t stored = H5Dget_type(column->dataset);
    H5T_class_t class = H5Tget_class(stored);
    if (class == H5T_STRING) {
        column->type = H5Tis_variable_str(stored) > 0 ? CELL_POINTED_TEXT : CELL_FIXED_TEXT;
        column->memory_type = H5Tcopy(stored);
        if (column->type == CELL_FIXED_TEXT) {
            H5Tset_size(column->memory_type, H5Tget_size(stored) + 1);
            H5Tset_strpad(column->memory_type, H5T_STR_NULLTERM);
        }
    } else if (class == H5T_FLOAT) {
        column->type = CELL_REAL;
        column->is_single = H5Tget_size(stored) < sizeof(double);
        column->memory_type = H5Tcopy(H5T_NATIVE_DOUBLE);
    } else {
        column->type = H5Tget_sign(stored) == H5T_SGN_2 ? CELL_SIGNED : CELL_UNSIGNED;
        column->memory_type =
            H5Tcopy(column->type == CELL_SIGNED ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64);
    }
    H5Tclose(stored);
    column->cell_size = H5Tget_size(column->memory_type);
    return (class == H5T_STRING || class == H5T_FLOAT || class == H5T_INTEGER) &&
           column->cell_size <= LONGEST_STRING;
}

/* Whether the values are all in this file, and were all written. */
static bool is_self_contained(hid_t dataset, hsize_t rows)
{
    hid_t creation = H5Dget_create_plist(dataset);
    bool is_inside = H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0;
    H5Pclose(creation);
    return is_inside && (rows == 0 || H5Dget_storage_size(dataset) > 0);
}

static bool open_column(struct column_reader *reader, const char *name, struct error *error)
{
    ARRAY_PUSH(&reader->columns,
               ((struct stored_column){.dataset = H5Dopen2(reader->file, name, H5P_DEFAULT)}));
    struct stored_column *column = ARRAY_LAST(&reader->columns);
    hid_t space = H5Dget_space(column->dataset);
    int dimensions = H5Sget_simple_extent_ndims(space);
    hsize_t rows = (hsize_t)H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    if (!choose_type(column) || dimensions < 0 || dimensions > 1 ||
        !is_self_contained(column->dataset, rows))
        return FAIL(
            error,
            "%s: dataset \"%s\" is no column; write numbers or strings of up to 4 KiB, in one "
            "dimension, into the file itself",
            reader->path, name);

    column->is_scalar = dimensions == 0;
    column->piece = allocate(column->is_scalar ? 1 : PIECE_ROWS, column->cell_size);
    if (!column->is_scalar && reader->rows != NO_VALUE && rows != reader->rows)
        return FAIL(error,
                    "%s: dataset \"%s\" has %ju rows, but those before it have %" PRIu64
                    "; give all the same length",
                    reader->path, name, (uintmax_t)rows, reader->rows);
    if (!column->is_scalar)
        reader->rows = rows;
    return true;
}

static void release_piece(struct stored_column *column)
{
    for (size_t i = 0; column->type == CELL_POINTED_TEXT && i < column->piece_rows; i++)
        H5free_memory(((char **)(void *)column->piece)[i]);
    column->piece_rows = 0;
}

static bool read_piece(struct stored_column *column, hsize_t first, hsize_t rows)
{
    release_piece(column);
    if (column->is_scalar)
        rows = 1;
    hid_t stored = H5Dget_space(column->dataset);
    hid_t memory = H5Screate_simple(1, &rows, NULL);
    if (!column->is_scalar)
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, &first, NULL, &rows, NULL);
    bool ok = H5Dread(column->dataset, column->memory_type, memory, stored, H5P_DEFAULT,
                      column->piece) >= 0;
    H5Sclose(memory);
    H5Sclose(stored);
    column->piece_rows = ok ? rows : 0;
    return ok;
}

static struct user_cell cell_at(struct stored_column *column, size_t row)
{
    const void *stored = column->piece + (column->is_scalar ? 0 : row) * column->cell_size;
    if (column->type == CELL_FIXED_TEXT)
        return (struct user_cell){.text = stored};
    if (column->type == CELL_POINTED_TEXT)
        return (struct user_cell){.text = *(char *const *)stored ? *(char *const *)stored : ""};

    uint64_t number = *(const uint64_t *)stored;
    if (column->type == CELL_UNSIGNED || (column->type == CELL_SIGNED && number <= INT64_MAX))
        return (struct user_cell){.number = number};
    double real = (double)(int64_t)number;
    if (column->type == CELL_REAL)
        memcpy(&real, stored, sizeof real);
    if (real >= 0 && real <= 0x1p53 && real == floor(real))
        return (struct user_cell){.number = (uint64_t)real,
                                  .may_be_rounded = column->is_single && real > 0x1p24};
    snprintf(column->spelled.text, sizeof column->spelled.text, "%.*g",
             column->is_single ? FLT_DIG + 1 : DBL_DIG, real);
    return (struct user_cell){.text = column->spelled.text};
}

static bool next_row(void *context, struct user_cell *cells, struct error *error)
{
    struct column_reader *reader = context;
    if (reader->next == reader->rows)
        return false;
    size_t offset = reader->next % PIECE_ROWS;
    for (size_t i = 0; i < reader->columns.count; i++) {
        struct stored_column *column = &reader->columns.items[i];
        if (offset == 0 &&
            !read_piece(column, reader->next, min_u64(PIECE_ROWS, reader->rows - reader->next)))
            return FAIL(error,
                        "%s: dataset \"%s\" cannot be read from row %" PRIu64
                        " on; write it again, with no "
                        "compression but gzip",
                        reader->path, reader->names->items[i], reader->next);
        cells[i] = cell_at(column, offset);
    }
    reader->next++;
    return true;
}

static char *name_row(const void *context)
{
    const struct column_reader *reader = context;
    return text_format("%s: row %" PRIu64, reader->path, reader->next - 1);
}

bool user_columns_open(struct user_table *table, const char *path, struct error *error)
{
    struct column_reader *reader = allocate(1, sizeof *reader);
    *reader = (struct column_reader){
        .path = path, .file = h5_open_for_reading(path), .names = &table->names, .rows = NO_VALUE};
    *table = (struct user_table){list_datasets(reader->file), reader, next_row, name_row, true};
    for (size_t i = 0; i < table->names.count; i++)
        if (!open_column(reader, table->names.items[i], error))
            return false;
    if (reader->rows == NO_VALUE)
        reader->rows = 1;
    return true;
}

void user_columns_close(struct user_table *table)
{
    struct column_reader *reader = table->context;
    for (size_t i = 0; i < reader->columns.count; i++) {
        struct stored_column *column = &reader->columns.items[i];
        release_piece(column);
        free(column->piece);
        H5Tclose(column->memory_type);
        H5Dclose(column->dataset);
    }
    H5Fclose(reader->file);
    free(reader->columns.items);
    free(reader);
    text_list_free(&table->names);
}
