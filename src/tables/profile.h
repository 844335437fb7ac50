/* The profile: everything that a scan found, before any address is turned into a name.
 *
 * Its tables can be large, so they are read through a cursor. Like a stream, it remembers its first
 * failure, in the error that it was opened with, and gives no more rows after that. */
#pragma once

#include "tables/core_tables.h"

struct profile_table {
    struct table schema; /* holds the rows only if the driver added the table */
    uint64_t rows;
};

struct profile {
    const char *path;
    struct text_list texts;
    ARRAY(struct profile_table) tables;
    struct error *error;
    void *reader;
    bool (*read)(void *reader, size_t table, uint64_t first, size_t rows, uint64_t *cells,
                 struct error *error);
};

/* NULL if absent. */
const struct profile_table *profile_find(const struct profile *profile, const char *name);

/* The text of a COLUMN_TEXT cell. */
const char *profile_text(const struct profile *profile, uint64_t cell);

/* The driver's own tables and texts. Both take over their argument, and live in memory only.
 * Adding a table invalidates pointers to the others. */
void profile_add_table(struct profile *profile, struct table table);
uint64_t profile_take_text(struct profile *profile, char *text);

/* An absent table has no rows. */
struct row_cursor {
    const struct profile *profile;
    const struct profile_table *table;
    uint64_t next;
    uint64_t *piece;
};

struct row_cursor row_cursor_open(const struct profile *profile, const struct profile_table *table);
const uint64_t *row_cursor_next(struct row_cursor *cursor);
void row_cursor_close(struct row_cursor *cursor);

/* Points `row` at each row of a table, through a cursor that it declares. The cursor is closed
 * after the last row and after a break, but not by a return. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares variables.
#define FOR_STORED_ROWS(row, cursor, from_profile, table) \
    for (struct row_cursor cursor = row_cursor_open(from_profile, table); cursor.profile; \
         row_cursor_close(&cursor)) \
        for (const uint64_t *row; (row = row_cursor_next(&cursor));)
// NOLINTEND(bugprone-macro-parentheses)

/* Sets the error for a row that refers to something that does not exist. */
void row_cursor_reject(struct row_cursor *cursor);

/* The first `limit` rows of a table, in memory. An absent table gives a zeroed one. */
struct table profile_load(const struct profile *profile, const char *name, uint64_t limit);

/* All cells of a table of texts, row by row. */
struct text_list profile_load_texts(const struct profile *profile, const char *name);
