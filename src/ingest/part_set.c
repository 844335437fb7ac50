#include "ingest/part_set.h"

#include "store/trace_part.h"

bool part_set_make(const char *folder, size_t parts, part_maker *make, const void *context,
                   const struct team *team, struct text_list *paths, struct error *error)
{
    char *set = trace_set_name();
    team_broadcast_text(team, &set);
    for (size_t i = 0; i < parts; i++) {
        ARRAY_PUSH(paths, trace_part_path(folder, i));
        if (i % team->size == team->rank && !error_is_set(error))
            make(context, i, set, *ARRAY_LAST(paths), error);
    }
    free(set);
    return team_agree(team, error);
}
