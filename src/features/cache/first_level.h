/* A first-level cache, with a filter in front. The filter drops each touch of the line that its set
 * saw last, since that hits and changes nothing. The rest wait, and are looked up together. */
#pragma once

#include "features/cache/lru_kernels.h"

/* A group may grow to three times its size before it is run. */
enum { TOUCH_GROUP = 1024, MOST_TOUCHES = 3 * TOUCH_GROUP };

/* What a touch belongs to. */
struct touch_origin {
    uint32_t access; /* in the batch */
    uint32_t source; /* a site, or a fetched line */
};

struct first_level {
    struct lru_cache cache;
    enum lru_kernel kernel;
    uint64_t *latest_lines; /* by set */
    uint64_t touches[MOST_TOUCHES];
    struct touch_origin origins[MOST_TOUCHES];
    uint16_t missed[MOST_TOUCHES];
};

/* What the filter keeps in registers. */
struct filter {
    struct first_level *level;
    uint64_t *latest_lines;
    uint64_t set_mask;
    unsigned line_bits;
    size_t count; /* of the touches that wait */
};

void first_level_open(struct first_level *level, struct cache_geometry geometry);
void first_level_close(struct first_level *level);

/* Call after any other change to the cache. */
void first_level_refresh(struct first_level *level);

static inline struct filter filter_of(struct first_level *level)
{
    return (struct filter){level, level->latest_lines, level->cache.set_mask,
                           level->cache.line_bits, 0};
}

static inline bool filter_passes(const struct filter *filter, uint64_t address)
{
    uint64_t line = address >> filter->line_bits;
    uint64_t *latest = &filter->latest_lines[line & filter->set_mask];
    bool passes = *latest != line;
    *latest = line;
    return passes;
}

static inline void filter_offer(struct filter *filter, uint64_t address, struct touch_origin origin)
{
    filter->level->touches[filter->count] = address;
    filter->level->origins[filter->count] = origin;
    filter->count += filter_passes(filter, address);
}

/* For the touches of one execution. If fewer have passed than a set has ways, then no set got more
 * lines than it holds. The same touches again would only hit, and leave everything as it is. */
static inline bool filter_has_settled(const struct filter *filter, size_t count_before)
{
    return filter->count - count_before < filter->level->cache.ways;
}

/* Looks up the touches that wait. Lists those that missed in `missed`, and returns their number. */
size_t first_level_run(struct first_level *level, size_t count);
