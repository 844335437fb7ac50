#include "features/reuse/line_times.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 64 };

static bool has_room(size_t capacity, size_t count)
{
    return count * 8 <= capacity * 5;
}

void line_times_reserve(struct line_times *map, size_t count)
{
    if (map->entries && has_room(map->capacity, count))
        return;
    struct line_times grown = {.capacity = FIRST_CAPACITY, .count = map->count};
    while (!has_room(grown.capacity, count))
        grown.capacity *= 2;
    grown.shift = 64 - log2_exact(grown.capacity);
    grown.entries = allocate_table(line_times_bytes(&grown));
    for (size_t i = 0; map->entries && i < map->capacity; i++)
        if (map->entries[i].key != 0)
            *line_times_find(&grown, map->entries[i].key) = map->entries[i];
    line_times_free(map);
    *map = grown;
}

void line_times_free(struct line_times *map)
{
    release_table(map->entries, line_times_bytes(map));
    *map = (struct line_times){0};
}

struct neighbour_times *line_times_add(struct line_times *map, uint64_t key)
{
    line_times_reserve(map, map->count + 1);
    struct neighbour_times *entry = line_times_find(map, key);
    entry->key = key;
    map->count++;
    return entry;
}
