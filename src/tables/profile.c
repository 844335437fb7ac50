#include "tables/profile.h"

enum { PIECE_ROWS = 2048 };

const struct profile_table *profile_find(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->tables.count; i++)
        if (text_equal(profile->tables.items[i].schema.name, name))
            return &profile->tables.items[i];
    return NULL;
}

const char *profile_text(const struct profile *profile, uint64_t cell)
{
    return cell < profile->texts.count ? profile->texts.items[cell] : "";
}

void profile_add_table(struct profile *profile, struct table table)
{
    ARRAY_PUSH(&profile->tables, ((struct profile_table){table, table.rows}));
}

uint64_t profile_take_text(struct profile *profile, char *text)
{
    ARRAY_PUSH(&profile->texts, text);
    return profile->texts.count - 1;
}

struct row_cursor row_cursor_open(const struct profile *profile, const struct profile_table *table)
{
    return (struct row_cursor){
        .profile = profile,
        .table = table,
        .piece = allocate(table ? table->schema.width : 0, PIECE_ROWS * sizeof(uint64_t)),
    };
}

const uint64_t *row_cursor_next(struct row_cursor *cursor)
{
    const struct profile *profile = cursor->profile;
    const struct profile_table *table = cursor->table;
    if (!table || cursor->next == table->rows || error_is_set(cursor->profile->error))
        return NULL;
    if (table->schema.rows > 0)
        return table_row(&table->schema, cursor->next++);
    size_t offset = cursor->next % PIECE_ROWS;
    if (offset == 0 && !profile->read(profile->reader, (size_t)(table - profile->tables.items),
                                      cursor->next, min_u64(PIECE_ROWS, table->rows - cursor->next),
                                      cursor->piece, cursor->profile->error))
        return NULL;
    cursor->next++;
    return cursor->piece + offset * table->schema.width;
}

void row_cursor_close(struct row_cursor *cursor)
{
    free(cursor->piece);
    *cursor = (struct row_cursor){0};
}

void row_cursor_reject(struct row_cursor *cursor)
{
    error_set(cursor->profile->error, EXIT_FAILED,
              "%s: row %ju of \"%s\" contradicts the other tables; analyze the trace again",
              cursor->profile->path, (uintmax_t)cursor->next - 1, cursor->table->schema.name);
}

struct table profile_load(const struct profile *profile, const char *name, uint64_t limit)
{
    const struct profile_table *stored = profile_find(profile, name);
    if (!stored)
        return (struct table){0};
    struct table table = table_create(name, stored->schema.title, stored->schema.declaration);
    struct row_cursor cursor = row_cursor_open(profile, stored);
    for (const uint64_t *row; table.rows < limit && (row = row_cursor_next(&cursor));)
        table_add(&table, row);
    row_cursor_close(&cursor);
    return table;
}

struct text_list profile_load_texts(const struct profile *profile, const char *name)
{
    struct table table = profile_load(profile, name, NO_VALUE);
    struct text_list texts = {0};
    for (size_t i = 0; i < table.rows * table.width; i++)
        text_list_add(&texts, profile_text(profile, table.cells.items[i]));
    table_free(&table);
    return texts;
}
