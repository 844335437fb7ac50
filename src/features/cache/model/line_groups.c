#include "features/cache/model/line_groups.h"

uint64_t *line_groups_look_up(struct line_groups *groups, uint64_t group)
{
    size_t first = pair_map_number(&groups->numbers, group, 0) * groups->width;
    while (groups->words.count < first + groups->width)
        ARRAY_PUSH(&groups->words, 0);
    groups->recent[group % REMEMBERED_GROUPS] = (struct remembered_group){group + 1, first};
    return groups->words.items + first;
}

void line_groups_clear(struct line_groups *groups)
{
    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(&groups->numbers, &cursor));)
        groups->recent[entry->first % REMEMBERED_GROUPS].group = 0;
    pair_map_free(&groups->numbers);
    free(groups->words.items);
    groups->words = (struct u64_array){0};
}
