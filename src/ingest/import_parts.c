#include "ingest/import_parts.h"

#include "ingest/part_set.h"
#include "system/output.h"
#include "system/path.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { ORIGIN_FINGERPRINT, ORIGIN_FIRST, ORIGIN_END, ORIGIN_SEGMENTS, ORIGIN_WORDS };

static char *unsealed_path(const struct import_parts *parts, uint64_t first_piece)
{
    return text_format("%s/from-%" PRIu64 ".h5", parts->folder, first_piece);
}

static bool read_origin(const char *path, uint64_t numbers[ORIGIN_WORDS])
{
    char *origin = trace_part_read_origin(path);
    struct text_list words = text_split(origin, " ");
    bool ok = words.count == ORIGIN_WORDS;
    for (size_t i = 0; ok && i < ORIGIN_WORDS; i++)
        ok = text_to_u64(words.items[i], &numbers[i]);
    text_list_free(&words);
    free(origin);
    return ok;
}

static bool take_over(struct import_parts *parts, const char *path)
{
    uint64_t origin[ORIGIN_WORDS];
    if (!read_origin(path, origin) || origin[ORIGIN_FINGERPRINT] != parts->fingerprint)
        return false;
    char *name = unsealed_path(parts, origin[ORIGIN_FIRST]);
    bool ok = text_equal(name, path) || (!path_exists(name) && rename(path, name) == 0);
    free(name);
    if (ok)
        ARRAY_PUSH(&parts->mine, ((struct finished_part){origin[ORIGIN_FIRST], origin[ORIGIN_END],
                                                         origin[ORIGIN_SEGMENTS]}));
    return ok;
}

void import_parts_survey(struct import_parts *parts)
{
    struct text_list entries = {0};
    if (team_is_root(parts->team))
        path_list_folder(parts->folder, &entries, &entries, &(struct error){0});
    for (size_t i = 0; i < entries.count; i++)
        if (!take_over(parts, entries.items[i]))
            remove_tree(entries.items[i]);
    text_list_free(&entries);
    import_parts_share(parts);
}

struct trace_part *import_parts_begin(const struct import_parts *parts, uint64_t first_piece,
                                      struct error *error)
{
    char *path = unsealed_path(parts, first_piece);
    struct trace_part *part = trace_part_create(path, error);
    free(path);
    return part;
}

static void remove_part(const struct import_parts *parts, uint64_t first_piece)
{
    char *path = unsealed_path(parts, first_piece);
    unlink(path);
    free(path);
}

bool import_parts_end(struct import_parts *parts, struct trace_part *part,
                      struct finished_part content, struct error *error)
{
    char *origin = text_format("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, parts->fingerprint,
                               content.first_piece, content.end_piece, content.segments);
    trace_part_write_origin(part, origin);
    trace_part_close(part);
    free(origin);
    if (error_is_set(error))
        remove_part(parts, content.first_piece);
    else
        ARRAY_PUSH(&parts->mine, content);
    return !error_is_set(error);
}

void import_parts_give_up(const struct import_parts *parts, struct trace_part *part,
                          uint64_t first_piece)
{
    trace_part_close(part);
    remove_part(parts, first_piece);
}

void import_parts_share(struct import_parts *parts)
{
    struct buffer packed = {0};
    buffer_append(&packed, parts->mine.items, parts->mine.count * sizeof *parts->mine.items);
    parts->mine.count = 0;
    team_gather_all(parts->team, &packed);
    for (size_t at = 0; at < packed.count; at += sizeof(struct finished_part))
        ARRAY_PUSH(&parts->all, *(struct finished_part *)(void *)(packed.items + at));
    ARRAY_SORT(&parts->all, compare_leading_u64);
    free(packed.items);
}

void import_parts_discard(struct import_parts *parts, uint64_t first_piece, uint64_t end_piece)
{
    size_t kept = 0;
    for (size_t i = 0; i < parts->all.count; i++) {
        struct finished_part part = parts->all.items[i];
        if (part.end_piece <= first_piece || end_piece <= part.first_piece)
            parts->all.items[kept++] = part;
        else if (team_is_root(parts->team))
            remove_part(parts, part.first_piece);
    }
    parts->all.count = kept;
}

static bool seal_part(const void *context, size_t number, const char *set, const char *sealed_path,
                      struct error *error)
{
    const struct import_parts *parts = context;
    char *path = unsealed_path(parts, parts->all.items[number].first_piece);
    bool ok = trace_part_join_set(path, set, number, parts->all.count, error) &&
              (rename(path, sealed_path) == 0 || output_failure(sealed_path, errno, error));
    free(path);
    return ok;
}

bool import_parts_seal(const struct import_parts *parts, struct text_list *paths,
                       struct error *error)
{
    return part_set_make(parts->folder, parts->all.count, seal_part, parts, parts->team, paths,
                         error);
}

void import_parts_free(struct import_parts *parts)
{
    free(parts->all.items);
    free(parts->mine.items);
}
