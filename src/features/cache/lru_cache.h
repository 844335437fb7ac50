/* One set-associative cache with true LRU replacement. */
#pragma once

#include "machine/machine.h"
#include "team/team.h"

struct lru_cache {
    uint64_t *lines; /* by set, most recent first; NO_VALUE in empty ways */
    size_t ways;
    uint64_t sets;
    uint64_t set_mask; /* of the next power of two; see lru_cache_fold */
    unsigned line_bits;
    void *memory;
};

enum lookup {
    LOOKUP_HIT,
    LOOKUP_MISS,
    LOOKUP_MISS_IN_OPEN_SET, /* the set had an empty way */
};

/* Starts empty. */
struct lru_cache lru_cache_create(struct cache_geometry geometry);
void lru_cache_free(struct lru_cache *cache);
void lru_cache_clear(struct lru_cache *cache);

static inline size_t lru_cache_capacity(const struct lru_cache *cache)
{
    return (cache->set_mask + 1) * cache->ways;
}

/* The other functions find a set by a line's low bits. This renumbers an address so that they get
 * the right one where the sets are no power of two. */
static inline uint64_t lru_cache_fold(const struct lru_cache *cache, uint64_t address)
{
    uint64_t line = address >> cache->line_bits;
    return (line / cache->sets * (cache->set_mask + 1) + line % cache->sets) << cache->line_bits;
}

static inline uint64_t *lru_cache_set(const struct lru_cache *cache, uint64_t line)
{
    return cache->lines + (line & cache->set_mask) * cache->ways;
}

static inline enum lookup lru_cache_touch(const struct lru_cache *cache, uint64_t line)
{
    uint64_t *way = lru_cache_set(cache, line);
    const uint64_t *end = way + cache->ways;
    if (LIKELY(*way == line))
        return LOOKUP_HIT;
    uint64_t carried = line;
    do {
        uint64_t displaced = *way;
        *way = carried;
        carried = displaced;
    } while (carried != line && ++way < end);
    if (carried == line)
        return LOOKUP_HIT;
    return carried == NO_VALUE ? LOOKUP_MISS_IN_OPEN_SET : LOOKUP_MISS;
}

/* Accounts for a use of the line before all uses so far. Returns whether that filled a way. */
bool lru_cache_add_older(struct lru_cache *cache, uint64_t line);

/* Turns a cache that started empty into what it would be had it started as `older`. */
void lru_cache_extend(struct lru_cache *cache, const struct lru_cache *older);

void lru_cache_send(const struct lru_cache *cache, const struct team *team, uint32_t to);
void lru_cache_receive(struct lru_cache *cache, const struct team *team, uint32_t from);
