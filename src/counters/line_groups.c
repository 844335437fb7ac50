#include "counters/line_groups.h"

void line_groups_remember(struct line_groups *groups, uint64_t region)
{
    size_t width = REGION_GROUPS * groups->width;
    size_t first = pair_map_number(&groups->numbers, region, 0) * width;
    while (groups->words.count < first + width)
        ARRAY_PUSH(&groups->words, 0);
    groups->recent[region % REMEMBERED_REGIONS] = (struct remembered_region){region + 1, first};
}

bool line_groups_next(const struct line_groups *groups, struct group_cursor *cursor)
{
    if (cursor->words && ++cursor->group % REGION_GROUPS != 0) {
        cursor->words += groups->width;
        return true;
    }
    const struct pair_entry *region = pair_map_next(&groups->numbers, &cursor->region_cursor);
    if (!region)
        return false;
    cursor->group = region->first << REGION_BITS;
    cursor->words = groups->words.items + (region->value - 1) * REGION_GROUPS * groups->width;
    return true;
}

void line_groups_clear(struct line_groups *groups)
{
    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(&groups->numbers, &cursor));)
        groups->recent[entry->first % REMEMBERED_REGIONS].region = 0;
    pair_map_free(&groups->numbers);
    free(groups->words.items);
    groups->words = (struct u64_array){0};
}
