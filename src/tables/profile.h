/* The reduced profile: everything a scan found, before any address is turned into a name.
 * Its tables can be large, so they are read through a cursor. */
#ifndef HPCMEM_TABLES_PROFILE_H
#define HPCMEM_TABLES_PROFILE_H

#include "tables/table.h"

/* Leading columns of the tables "sites" and "thread_charges"; a column per metric follows. */
enum { CHARGE_MODULE, CHARGE_ADDRESS, CHARGE_KEYS };
enum { THREAD_CHARGE_THREAD, THREAD_CHARGE_MODULE, THREAD_CHARGE_ADDRESS, THREAD_CHARGE_KEYS };

/* Leading columns of the table "threads"; a column per metric follows. */
enum { THREAD_PROCESS, THREAD_NUMBER, THREAD_KEYS };

struct profile_table {
    struct table schema; /* holds the rows only if the driver added the table */
    uint64_t rows;
};

struct profile {
    const char *path;
    struct text_list texts;
    ARRAY(struct profile_table) tables;
    void *reader;
    bool (*read)(void *reader, size_t table, uint64_t first, size_t rows, uint64_t *cells,
                 struct error *error);
};

/* NULL if absent. */
const struct profile_table *profile_find(const struct profile *profile, const char *name);

/* The name of a table that the driver needs and that is absent or too narrow, or NULL. */
const char *profile_find_broken_table(const struct profile *profile);

/* The text of a COLUMN_TEXT cell. */
const char *profile_text(const struct profile *profile, uint64_t cell);

/* The driver's own tables and texts. Both take over their argument, and live in memory only.
 * Adding a table invalidates pointers to the others. */
void profile_add_table(struct profile *profile, struct table table);
uint64_t profile_take_text(struct profile *profile, char *text);

/* Whether the table is the driver's input rather than a result for users. */
bool profile_is_internal(const struct profile_table *table);

/*     struct row_cursor cursor = row_cursor_open(profile, table, error);
 *     for (const uint64_t *row; (row = row_cursor_next(&cursor));) ...
 *     row_cursor_close(&cursor);
 *
 * A failed read sets the error and ends the rows. An absent table has no rows. */
struct row_cursor {
    const struct profile *profile;
    const struct profile_table *table;
    struct error *error;
    uint64_t next;
    uint64_t *piece;
};

struct row_cursor row_cursor_open(const struct profile *profile, const struct profile_table *table,
                                  struct error *error);
const uint64_t *row_cursor_next(struct row_cursor *cursor);
void row_cursor_close(struct row_cursor *cursor);

/* Sets the error for a row that refers to something that does not exist. */
void row_cursor_reject(struct row_cursor *cursor);

/* The first `limit` rows of a table, in memory. An absent table gives a zeroed one. */
struct table profile_load(const struct profile *profile, const char *name, uint64_t limit,
                          struct error *error);

/* All cells of a table of texts, row by row. */
struct text_list profile_load_texts(const struct profile *profile, const char *name,
                                    struct error *error);

#endif
