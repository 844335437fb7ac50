#include "features/cache/lru_cache.h"

#include <string.h>

/* A vector that lies across two of the processor's lines is slow. */
enum { ALIGNMENT = 64 };

struct lru_cache lru_cache_create(struct cache_geometry geometry)
{
    uint64_t room = UINT64_C(1) << bit_width(cache_sets(geometry) - 1);
    char *memory = allocate_table(room * geometry.ways * sizeof(uint64_t) + ALIGNMENT);
    struct lru_cache cache = {
        .memory = memory,
        .lines = (void *)(memory + (0 - (uintptr_t)memory) % ALIGNMENT),
        .ways = geometry.ways,
        .sets = cache_sets(geometry),
        .set_mask = room - 1,
        .line_bits = log2_exact(geometry.line_size),
    };
    lru_cache_clear(&cache);
    return cache;
}

void lru_cache_free(struct lru_cache *cache)
{
    release_table(cache->memory, lru_cache_capacity(cache) * sizeof *cache->lines + ALIGNMENT);
}

void lru_cache_clear(struct lru_cache *cache)
{
    memset(cache->lines, 0xff, lru_cache_capacity(cache) * sizeof *cache->lines);
}

bool lru_cache_add_older(struct lru_cache *cache, uint64_t line)
{
    uint64_t *set = lru_cache_set(cache, line);
    if (set[cache->ways - 1] != NO_VALUE)
        return false;
    while (*set != line && *set != NO_VALUE)
        set++;
    bool fills = *set != line;
    *set = line;
    return fills;
}

void lru_cache_extend(struct lru_cache *cache, const struct lru_cache *older)
{
    for (size_t i = 0; i < lru_cache_capacity(older); i++)
        if (older->lines[i] != NO_VALUE)
            lru_cache_add_older(cache, older->lines[i]);
}

void lru_cache_send(const struct lru_cache *cache, const struct team *team, uint32_t to)
{
    team_send(team, to, cache->lines, lru_cache_capacity(cache) * sizeof *cache->lines);
}

void lru_cache_receive(struct lru_cache *cache, const struct team *team, uint32_t from)
{
    struct buffer received = {0};
    team_receive(team, from, &received);
    memcpy(cache->lines, received.items, received.count);
    free(received.items);
}
