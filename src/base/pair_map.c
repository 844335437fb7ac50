#include "base/pair_map.h"

#include "base/error.h"
#include "base/memory.h"

enum { FIRST_CAPACITY = 64 };

static struct pair_entry *find_entry(const struct pair_map *map, uint64_t first, uint64_t second)
{
    size_t mask = map->capacity - 1;
    for (size_t at = pair_map_home(map, first, second);; at = (at + 1) & mask) {
        struct pair_entry *entry = &map->entries[at];
        if (entry->value == 0 || (entry->first == first && entry->second == second))
            return entry;
    }
}

static bool has_room(size_t capacity, size_t count)
{
    return count * 8 <= capacity * 5;
}

void pair_map_reserve(struct pair_map *map, size_t count)
{
    if (has_room(map->capacity, count))
        return;
    struct pair_map grown = {.capacity = FIRST_CAPACITY, .count = map->count};
    while (!has_room(grown.capacity, count))
        grown.capacity *= 2;
    grown.entries = allocate_table(grown.capacity * sizeof *grown.entries);

    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(map, &cursor));)
        *find_entry(&grown, entry->first, entry->second) = *entry;
    pair_map_free(map);
    *map = grown;
}

uint64_t *pair_map_slot(struct pair_map *map, uint64_t first, uint64_t second)
{
    pair_map_reserve(map, map->count + 1);
    struct pair_entry *entry = find_entry(map, first, second);
    if (entry->value == 0) {
        entry->first = first;
        entry->second = second;
        map->count++;
    }
    return &entry->value;
}

uint64_t pair_map_get(const struct pair_map *map, uint64_t first, uint64_t second)
{
    return map->count ? find_entry(map, first, second)->value : 0;
}

uint32_t pair_map_number(struct pair_map *map, uint64_t first, uint64_t second)
{
    uint64_t *value = pair_map_slot(map, first, second);
    if (*value == 0)
        *value = map->count;
    if (*value >= NO_INDEX)
        fatal("error: more than 2^32 distinct items on one rank; use more ranks");
    return (uint32_t)(*value - 1);
}

const struct pair_entry *pair_map_next(const struct pair_map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        const struct pair_entry *entry = &map->entries[(*cursor)++];
        if (entry->value != 0)
            return entry;
    }
    return NULL;
}

void pair_map_free(struct pair_map *map)
{
    release_table(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct pair_map){0};
}
