/* A hash map from a pair of integers to a non-zero integer. A zeroed map is empty. */
#pragma once

#include "base/number.h"

#include <stddef.h>

struct pair_entry {
    uint64_t first;
    uint64_t second;
    uint64_t value; /* 0 marks a free entry */
};

struct pair_map {
    struct pair_entry *entries;
    size_t capacity;
    size_t count;
};

/* Makes room for `count` keys at once, to spare the growth steps. */
void pair_map_reserve(struct pair_map *map, size_t count);

/* The key's value, valid until the next insertion. For a new key it is 0, and the caller must
 * store something else. */
uint64_t *pair_map_slot(struct pair_map *map, uint64_t first, uint64_t second);

/* Salted with the capacity: otherwise copying one map into a smaller one builds long clusters. */
static inline size_t pair_map_home(const struct pair_map *map, uint64_t first, uint64_t second)
{
    return hash_pair(first + map->capacity, second) & (map->capacity - 1);
}

/* For a map that is not empty. */
static inline void pair_map_prefetch(const struct pair_map *map, uint64_t first, uint64_t second)
{
    __builtin_prefetch(&map->entries[pair_map_home(map, first, second)]);
}

static inline uint64_t pair_map_bytes(const struct pair_map *map)
{
    return map->capacity * sizeof *map->entries;
}

/* Returns 0 for an absent key. */
uint64_t pair_map_get(const struct pair_map *map, uint64_t first, uint64_t second);

/* Numbers keys from 0 in order of first use: a new key gets the map's previous count. */
uint32_t pair_map_number(struct pair_map *map, uint64_t first, uint64_t second);

/* Iterates in no particular order. Start `cursor` at 0; returns NULL at the end. */
const struct pair_entry *pair_map_next(const struct pair_map *map, size_t *cursor);

/* Leaves the map empty and usable. */
void pair_map_free(struct pair_map *map);
