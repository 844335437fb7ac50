#include "ingest/store_conversion.h"

#include "store/trace_part.h"

enum { COPIED_ROWS = 1 << 16 };

bool store_is_convertible(const struct catalog *catalog, struct error *error)
{
    const struct part_header *first = catalog->parts.items;
    const struct part_header *last = ARRAY_LAST(&catalog->parts);
    if (!text_equal(first->set, last->set))
        return FAIL(error, "%s: a part of another store than %s; convert one store at a time",
                    last->path, first->path);
    return first->version < TRACE_PART_VERSION ||
           FAIL(error, "%s: imported already; analyze it as it is, and import only what is not",
                first->path);
}

static bool copy_chunks(struct trace_part *from, uint64_t first, const struct chunk_row *rows,
                        size_t count, struct trace_sink to, struct error *error)
{
    struct chunk_tracks tracks = {0};
    for (size_t i = 0; i < count && !error_is_set(error); i++)
        if (trace_part_read_chunk(from, first + i, &rows[i], ALL_TRACKS, &tracks, error))
            to.write_chunk(to.context, rows[i], &tracks);
    chunk_tracks_free(&tracks);
    return !error_is_set(error);
}

static bool copy_table(struct trace_part *from, enum trace_table table, struct trace_sink to,
                       struct error *error)
{
    uint64_t total = trace_part_count_rows(from, table);
    for (uint64_t first = 0; first < total && !error_is_set(error); first += COPIED_ROWS) {
        size_t count = min_u64(total - first, COPIED_ROWS);
        void *rows = trace_part_read_rows(from, table, first, count, error);
        if (table == TRACE_CHUNKS)
            copy_chunks(from, first, rows, count, to, error);
        else
            to.append(to.context, table, rows, count);
        free(rows);
    }
    return !error_is_set(error);
}

static bool convert_part(const struct part_header *header, const char *path, const char *set,
                         size_t parts, struct error *error)
{
    struct trace_part *from = trace_part_open(header->path, error);
    struct trace_part *to = from ? trace_part_create(path, error) : NULL;
    for (enum trace_table table = 0; to && table < TRACE_TABLE_COUNT; table++)
        copy_table(from, table, trace_part_sink(to), error);
    trace_part_close(to);
    trace_part_close(from);
    return !error_is_set(error) && trace_part_join_set(path, set, header->part, parts, error);
}

bool store_convert(const struct catalog *catalog, const char *folder, const struct team *team,
                   struct text_list *paths, struct error *error)
{
    char *set = trace_set_name();
    team_broadcast_text(team, &set);
    for (size_t i = 0; i < catalog->parts.count; i++) {
        const struct part_header *header = &catalog->parts.items[i];
        ARRAY_PUSH(paths, trace_part_path(folder, header->part));
        if (i % team->size == team->rank && !error_is_set(error))
            convert_part(header, *ARRAY_LAST(paths), set, catalog->parts.count, error);
    }
    free(set);
    return team_agree(team, error);
}
