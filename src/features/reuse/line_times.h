/* A hash map from a line to a time that is not 0. Neighbouring lines share an entry, so that a
 * dense footprint takes little room and a sparse one no more than in a pair_map. A zeroed map is
 * empty. */
#pragma once

#include "base/number.h"

#include <stddef.h>

enum { NEIGHBOURS = 4 };

struct neighbour_times {
    uint64_t key; /* 0 marks a free entry */
    uint32_t times[NEIGHBOURS];
};

struct line_times {
    struct neighbour_times *entries;
    size_t capacity;
    size_t count;   /* of entries */
    unsigned shift; /* from a hash to an entry */
};

/* Makes room for `count` entries at once, to spare the growth steps. */
void line_times_reserve(struct line_times *map, size_t count);

/* Leaves the map empty and usable. */
void line_times_free(struct line_times *map);

/* The entry for a key that the map lacks. */
struct neighbour_times *line_times_add(struct line_times *map, uint64_t key);

static inline uint64_t line_key(uint64_t line)
{
    return line / NEIGHBOURS + 1;
}

static inline uint64_t neighbour_line(const struct neighbour_times *entry, size_t neighbour)
{
    return (entry->key - 1) * NEIGHBOURS + neighbour;
}

/* The golden ratio spreads a dense range evenly. The fold breaks up strides that would cluster. */
static inline size_t line_times_home(const struct line_times *map, uint64_t key)
{
    return (key ^ key >> 12) * 0x9e3779b97f4a7c15U >> map->shift;
}

/* The rest is for a map that has had room reserved. This gives the key's entry, or a free one. */
static inline struct neighbour_times *line_times_find(const struct line_times *map, uint64_t key)
{
    size_t at = line_times_home(map, key);
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static inline void line_times_prefetch(const struct line_times *map, uint64_t line)
{
    const struct neighbour_times *home = &map->entries[line_times_home(map, line_key(line))];
    __builtin_prefetch(home);
    __builtin_prefetch(home + 1);
}

/* 0 for an absent line. */
static inline uint32_t line_times_get(const struct line_times *map, uint64_t line)
{
    return line_times_find(map, line_key(line))->times[line % NEIGHBOURS];
}

/* Returns the line's former time, or 0. */
static inline uint32_t line_times_set(struct line_times *map, uint64_t line, uint32_t time)
{
    struct neighbour_times *entry = line_times_find(map, line_key(line));
    if (UNLIKELY(entry->key == 0))
        entry = line_times_add(map, line_key(line));
    uint32_t former = entry->times[line % NEIGHBOURS];
    entry->times[line % NEIGHBOURS] = time;
    return former;
}

static inline uint64_t line_times_bytes(const struct line_times *map)
{
    return map->capacity * sizeof *map->entries;
}
