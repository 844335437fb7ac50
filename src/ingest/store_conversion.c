#include "ingest/store_conversion.h"

#include "ingest/part_set.h"
#include "store/trace_part.h"

static bool convert_part(const void *context, size_t number, const char *set, const char *path,
                         struct error *error)
{
    const struct catalog *catalog = context;
    struct trace_part *from = trace_part_open(catalog->parts.items[number].path, error);
    struct trace_part *to = from ? trace_part_create(path, error) : NULL;
    if (to) {
        struct trace_sink sink = trace_part_sink(to);
        trace_part_copy(from, &sink, error);
    }
    trace_part_close(to);
    trace_part_close(from);
    return !error_is_set(error) &&
           trace_part_join_set(path, set, number, catalog->parts.count, error);
}

bool store_convert(const struct catalog *catalog, const char *folder, const struct team *team,
                   struct text_list *paths, struct error *error)
{
    return part_set_make(folder, catalog->parts.count, convert_part, catalog, team, paths, error);
}
