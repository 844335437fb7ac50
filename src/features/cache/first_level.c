#include "features/cache/first_level.h"

void first_level_open(struct first_level *level, struct cache_geometry geometry)
{
    level->cache = lru_cache_create(geometry);
    level->kernel = lru_kernel_choose(&level->cache);
    level->latest_lines = allocate(level->cache.set_mask + 1, sizeof *level->latest_lines);
}

void first_level_close(struct first_level *level)
{
    lru_cache_free(&level->cache);
    free(level->latest_lines);
}

void first_level_refresh(struct first_level *level)
{
    for (uint64_t set = 0; set <= level->cache.set_mask; set++)
        level->latest_lines[set] = *lru_cache_set(&level->cache, set);
}

size_t first_level_run(struct first_level *level, size_t count)
{
    uint8_t lookups[MOST_TOUCHES];
    lru_touch_all(level->kernel, &level->cache, level->touches, count, lookups);
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        level->missed[misses] = (uint16_t)i;
        misses += lookups[i] != LOOKUP_HIT;
    }
    return misses;
}
