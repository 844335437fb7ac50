/* A machine's last level, and its traffic to memory. Its sets go by physical addresses, which a
 * trace does not have, so a hash of the line stands in. */
#pragma once

#include "counters/line_groups.h"
#include "features/cache/lru_kernels.h"

enum { OUTER_GROUP = 1024 };

struct outer_shape {
    uint64_t sets;
    uint64_t ways;
    unsigned sampling_bits; /* of two to the power of so many sets, only one is simulated */
};

struct outer_cache {
    struct outer_shape shape;
    struct lru_cache cache;
    enum lru_kernel kernel;
    struct line_groups dirty;
};

/* Neighbouring lines spread evenly under this hash. */
static inline uint64_t hashed_set(uint64_t line, uint64_t sets)
{
    return (line * UINT64_C(0x9e3779b97f4a7c15) >> 32) * sets >> 32;
}

static inline bool outer_shape_samples(struct outer_shape shape, uint64_t line)
{
    return (hashed_set(line, shape.sets) & ((UINT64_C(1) << shape.sampling_bits) - 1)) == 0;
}

/* It starts empty. */
struct outer_cache *outer_cache_create(struct outer_shape shape);
void outer_cache_destroy(struct outer_cache *outer);

/* Takes up to OUTER_GROUP sampled lines, and gives an enum lookup for each. */
void outer_cache_fetch(struct outer_cache *outer, const uint64_t *lines, size_t count,
                       uint8_t *lookups);

/* Whether this is the line's first write since it was fetched, and so costs a write-back. */
static inline bool outer_cache_write(struct outer_cache *outer, uint64_t line)
{
    uint64_t *dirty = line_groups_find(&outer->dirty, line);
    bool was_clean = !(*dirty & line_bit(line));
    *dirty |= line_bit(line);
    return was_clean;
}
