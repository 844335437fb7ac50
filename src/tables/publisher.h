/* Where analyses put their findings: tables that all ranks hold pieces of, and a few global facts.
 * Rank 0 merges the pieces as a stream into a sink, so it never holds a whole table. */
#pragma once

#include "base/string_pool.h"
#include "tables/core_tables.h"
#include "team/team.h"

/* Rows arrive table by table. `schema` gives the name and the columns; its own rows are unused. */
struct table_sink {
    void *context;
    void (*append)(void *context, const struct table *schema, const uint64_t *cells, size_t rows);
};

struct publisher {
    const struct team *team;
    struct table_sink sink; /* used on rank 0 only */
    struct string_pool texts;
    struct table totals;
    struct table notes;
    struct table methods;
};

struct publisher publisher_create(const struct team *team, struct table_sink sink);

/* Publishes the totals and the notes. */
void publisher_finish(struct publisher *publisher);
void publisher_free(struct publisher *publisher);

/* Only rank 0's calls of these count. */
uint64_t publisher_text(struct publisher *publisher, const char *text);
void publish_total(struct publisher *publisher, const char *name, uint64_t value);
PRINTF_LIKE(2) void publish_note(struct publisher *publisher, const char *format, ...);
/* A note that only says how the figures came about, and asks nothing of the user. */
PRINTF_LIKE(2) void publish_method(struct publisher *publisher, const char *format, ...);

/* Collective. Adds all ranks' texts in alphabetical order, and returns the numbers of this
 * rank's. The caller frees them. */
uint64_t *publisher_share_texts(struct publisher *publisher, const struct text_list *texts);

/* Publishes rank 0's rows as they stand, and frees the table. */
void publish_from_root(struct publisher *publisher, struct table *table);

/* Publishes rank 0's texts as a table of text columns, row by row. */
void publish_texts(struct publisher *publisher, const struct table_spec *spec,
                   const struct text_list *texts);

/* Collective. Publishes the first `limit` rows of all ranks in the given order, and frees the
 * table. Publishing the same name again at once continues that table. */
void publish_table(struct publisher *publisher, struct table *table, struct row_order order,
                   uint64_t limit);

/* Collective. Moves each row to the rank that owns its first `owner_keys` columns, and adds up
 * rows whose first `keys` columns are equal. */
void table_reduce(const struct team *team, struct table *table, size_t owner_keys, size_t keys);

/* Collective. Gives rank 0 the rows of all ranks, in their order. */
void table_gather(const struct team *team, struct table *table);

/* Collective. Gives every rank the first rows of all ranks. */
void top_rows_share(const struct team *team, struct top_rows *top);

/* For a table that is sorted by its first column and `keys` more. Appends its rows to `sums`
 * without that column, sorted, with the other columns of equal keys added up. */
void table_sum_over_first_key(const struct table *table, size_t keys, struct table *sums);
