#include "ingest/store_catalog.h"

#include "store/trace_part.h"

/* Packs a remark and, if that is empty, the header. */
static bool pack_header(const char *path, bool is_doubted, struct buffer *packed,
                        struct error *error)
{
    struct error damage = {0};
    struct error *outcome = is_doubted ? &damage : error;
    struct trace_part *part = trace_part_open(path, outcome);
    struct part_header header = {0};
    bool ok = part && trace_part_read_header(part, &header, outcome) &&
              (!is_doubted || trace_part_verify(part, outcome));
    pack_text(packed, outcome->message);
    if (ok)
        part_header_pack(&header, packed);
    part_header_free(&header);
    trace_part_close(part);
    return ok || is_doubted;
}

static void unpack_headers(struct catalog *catalog, const struct buffer *packed)
{
    for (struct unpacker unpacker = {.buffer = packed}; unpack_has_more(&unpacker);) {
        const char *damage = unpack_text(&unpacker);
        if (*damage)
            text_list_add(&catalog->left_out, damage);
        else
            ARRAY_PUSH(&catalog->parts, part_header_unpack(&unpacker));
    }
}

bool catalog_read(struct catalog *catalog, const struct text_list *parts, size_t doubted,
                  const struct team *team, struct error *error)
{
    *catalog = (struct catalog){0};
    struct buffer packed = {0};
    size_t end = parts->count * (team->rank + 1) / team->size;
    for (size_t i = parts->count * team->rank / team->size; i < end; i++)
        if (!pack_header(parts->items[i], i < doubted, &packed, error))
            break;
    bool ok = team_agree(team, error);
    if (ok) {
        team_gather_all(team, &packed);
        unpack_headers(catalog, &packed);
        ok = part_headers_check_sets(&catalog->parts, doubted > 0 ? &catalog->left_out : NULL,
                                     error);
    }
    free(packed.items);
    if (!ok)
        return false;
    catalog_build(catalog);
    if (catalog->threads.count == 0 && catalog->left_out.count > 0)
        return FAIL(error, "no input is sound; the first: %s", catalog->left_out.items[0]);
    if (catalog->threads.count == 0)
        return FAIL(error, "%s: the store holds no memory reference; record the program again",
                    parts->items[0]);
    return true;
}
