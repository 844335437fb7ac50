#include "tables/profile.h"

#include "features/gcov/tables.h"
#include "features/jvm/tables.h"
#include "features/objects/columns.h"
#include "ledger/context_tree.h"
#include "ledger/places.h"
#include "tables/metric_spec.h"

enum { PIECE_ROWS = 2048 };

const struct profile_table *profile_find(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->tables.count; i++)
        if (text_equal(profile->tables.items[i].schema.name, name))
            return &profile->tables.items[i];
    return NULL;
}

const char *profile_find_broken_table(const struct profile *profile)
{
    const struct profile_table *sites = profile_find(profile, "sites");
    if (!sites || sites->schema.width <= CHARGE_KEYS)
        return "sites";
    size_t metrics = sites->schema.width - CHARGE_KEYS;
    const struct {
        const char *name;
        size_t least_width;
        bool optional;
    } needs[] = {
        {"modules", 2, false},
        {"processes", 2, false},
        {"totals", 2, false},
        {"formulas", 2, false},
        {"notes", 1, false},
        {"threads", THREAD_KEYS + metrics, false},
        {"thread_sites", THREAD_CHARGE_KEYS + metrics, true},
        {"module_sites", THREAD_CHARGE_ADDRESS + metrics, true},
        {"context_sites", CONTEXT_CHARGE_KEYS + metrics, true},
        {"context_calls", CONTEXT_WIDTH, true},

        {"object_sites", OBJECT_WIDTH + CHARGE_KEYS + metrics, true},
        {"heap_sites", HEAP_SITE_WIDTH, true},
        {"sharing", SHARING_WIDTH, true},
        {"sharing_sites", SHARER_WIDTH, true},
        {"measures", MEASURE_WIDTH, true},
        {"places", PLACE_WIDTH, true},
        {"coverage", COVERED_WIDTH, true},
        {"functions", COVERED_WIDTH, true},
        {"branches", BRANCH_WIDTH, true},
        {"call_sites", CALL_WIDTH, true},
        {"indirect_sites", INDIRECT_WIDTH, true},
        {"loop_sites", LOOP_WIDTH, true},
        {"gcda_files", GCDA_WIDTH, true},
        {"jvms", JVM_WIDTH, true},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        const struct profile_table *table = profile_find(profile, needs[i].name);
        if (table ? table->schema.width < needs[i].least_width : !needs[i].optional)
            return needs[i].name;
    }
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

bool profile_is_internal(const struct profile_table *table)
{
    static const char *const internal[] = {"sites",  "formulas",   "notes",      "measures",
                                           "places", "gcda_files", "gcda_words", "context_calls"};
    for (size_t i = 0; i < COUNT_OF(internal); i++)
        if (text_equal(table->schema.name, internal[i]))
            return true;
    return text_ends_with(table->schema.name, "_sites");
}

struct row_cursor row_cursor_open(const struct profile *profile, const struct profile_table *table,
                                  struct error *error)
{
    return (struct row_cursor){
        .profile = profile,
        .table = table,
        .error = error,
        .piece = allocate(table ? table->schema.width : 0, PIECE_ROWS * sizeof(uint64_t)),
    };
}

const uint64_t *row_cursor_next(struct row_cursor *cursor)
{
    const struct profile *profile = cursor->profile;
    const struct profile_table *table = cursor->table;
    if (!table || cursor->next == table->rows || error_is_set(cursor->error))
        return NULL;
    if (table->schema.rows > 0)
        return table_row(&table->schema, cursor->next++);
    size_t offset = cursor->next % PIECE_ROWS;
    if (offset == 0 && !profile->read(profile->reader, (size_t)(table - profile->tables.items),
                                      cursor->next, min_u64(PIECE_ROWS, table->rows - cursor->next),
                                      cursor->piece, cursor->error))
        return NULL;
    cursor->next++;
    return cursor->piece + offset * table->schema.width;
}

void row_cursor_close(struct row_cursor *cursor)
{
    free(cursor->piece);
}

void row_cursor_reject(struct row_cursor *cursor)
{
    error_set(cursor->error, EXIT_FAILED,
              "%s: row %ju of \"%s\" contradicts the other tables; analyze the trace again",
              cursor->profile->path, (uintmax_t)cursor->next - 1, cursor->table->schema.name);
}

struct table profile_load(const struct profile *profile, const char *name, uint64_t limit,
                          struct error *error)
{
    const struct profile_table *stored = profile_find(profile, name);
    if (!stored)
        return (struct table){0};
    struct table table = table_create(name, stored->schema.title, stored->schema.declaration);
    struct row_cursor cursor = row_cursor_open(profile, stored, error);
    for (const uint64_t *row; table.rows < limit && (row = row_cursor_next(&cursor));)
        table_add(&table, row);
    row_cursor_close(&cursor);
    return table;
}

struct text_list profile_load_texts(const struct profile *profile, const char *name,
                                    struct error *error)
{
    struct table table = profile_load(profile, name, NO_VALUE, error);
    struct text_list texts = {0};
    for (size_t i = 0; i < table.rows * table.width; i++)
        text_list_add(&texts, profile_text(profile, table.cells.items[i]));
    table_free(&table);
    return texts;
}
