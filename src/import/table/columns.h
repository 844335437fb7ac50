/* The meaning of a user's columns, and their cells as values. hdf5-schemas/tables.md lists them. */
#pragma once

#include "import/importer.h"
#include "tables/user_table.h"

enum column_role {
    ROLE_KIND,
    ROLE_ADDRESS,
    ROLE_SIZE,
    ROLE_PC,
    ROLE_MODULE,
    ROLE_FILE,
    ROLE_LINE,
    ROLE_FUNCTION,
    ROLE_RANK,
    ROLE_PROCESS,
    ROLE_THREAD,
    ROLE_COUNT
};

enum table_shape { NO_TABLE, TRACE_TABLE, ADDRESS_TABLE, SOURCE_TABLE };

#define TABLE_SHAPES \
    "kind, address and size; module, address and metrics; or file, line and metrics"

enum table_shape table_shape_of(const struct text_list *names);

/* The first failure goes to `error`, with its place; after it, cells read as 0. */
struct table_reader {
    const struct user_table *table;
    const char *path;
    enum table_shape shape;
    size_t columns[ROLE_COUNT]; /* NO_INDEX where absent */
    struct u32_array others;    /* the columns that have no role */
    struct user_cell *cells;
    struct import_task *task;
    struct error *error;
};

/* Imports a table of any shape. */
bool import_user_table(const struct user_table *table, const char *path, struct import_task *task,
                       struct error *error);

bool table_reader_next(struct table_reader *reader);

static inline bool table_has(const struct table_reader *reader, enum column_role role)
{
    return reader->columns[role] != NO_INDEX;
}

#define ROUNDED_REMEDY \
    "it may have been rounded; export whole numbers with all their digits (in a " \
    "spreadsheet, format the column as text)"

/* Whole numbers as spreadsheets, R and Python write them into tables.
 * Accepts "12", "0xc", "12.0", "12,00" and "1e+05", but neither "1,000" nor a rounded number. */
bool table_parse_number(const char *text, uint64_t *value);

/* An absent column, and an empty cell that may be empty, give 0. */
uint64_t table_number(const struct table_reader *reader, size_t column, bool may_be_empty);
/* Empty for an absent column. */
const char *table_text(const struct table_reader *reader, enum column_role role);

/* Sets the error for a cell. */
void table_reject(const struct table_reader *reader, size_t column, const char *wanted);

/* The current row's rank, process and thread, as the leading keys of a row. */
enum { OWNER_RANK, OWNER_PID, OWNER_TID, OWNER_WIDTH };
void table_read_owner(const struct table_reader *reader, uint64_t owner[OWNER_WIDTH]);

/* Starts the owner's source. Returns whether that is new, and so has no load map yet. */
bool table_begin_source(const struct table_reader *reader, const uint64_t owner[OWNER_WIDTH]);

void table_import_trace(struct table_reader *reader);
void table_import_costs(struct table_reader *reader);
