#include "features/cache/model/outer_cache.h"

struct outer_cache *outer_cache_create(struct outer_shape shape)
{
    struct outer_cache *outer = allocate(1, sizeof *outer);
    uint64_t sets = UINT64_C(1) << bit_width((shape.sets - 1) >> shape.sampling_bits);
    outer->shape = shape;
    outer->cache = lru_cache_create((struct cache_geometry){sets * shape.ways, shape.ways, 1});
    outer->kernel = lru_kernel_choose(&outer->cache);
    outer->dirty.width = 1;
    return outer;
}

void outer_cache_destroy(struct outer_cache *outer)
{
    if (!outer)
        return;
    lru_cache_free(&outer->cache);
    line_groups_clear(&outer->dirty);
    free(outer);
}

void outer_cache_fetch(struct outer_cache *outer, const uint64_t *lines, size_t count,
                       uint8_t *lookups)
{
    uint64_t keys[OUTER_GROUP];
    struct outer_shape shape = outer->shape;
    if (count == 0)
        return;
    unsigned set_bits = bit_width(outer->cache.set_mask);
    /* No key has the top bit, so none looks like an empty way. */
    for (size_t i = 0; i < count; i++)
        keys[i] = (lines[i] << set_bits & INT64_MAX) |
                  hashed_set(lines[i], shape.sets) >> shape.sampling_bits;
    lru_touch_all(outer->kernel, &outer->cache, keys, count, lookups);
    for (size_t i = 0; outer->dirty.words.count > 0 && i < count; i++)
        if (lookups[i] != LOOKUP_HIT)
            *line_groups_find(&outer->dirty, lines[i]) &= ~line_bit(lines[i]);
}
