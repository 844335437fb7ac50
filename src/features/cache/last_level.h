/* The last level, which takes the misses of both first levels a group at a time, and counts them.
 */
#pragma once

#include "features/cache/lru_kernels.h"
#include "features/cache/model/hierarchy.h"

enum { LAST_LEVEL_GROUP = MOST_HIERARCHY_TOUCHES };

/* A reference whose outcome depends on the slices before. */
struct undecided {
    uint64_t lines[2]; /* NO_VALUE for a line whose outcome is known */
    uint32_t account;
    enum request request;
    bool has_missed;
};

struct last_level {
    struct hierarchy *hierarchy; /* of a machine. If there is one, it takes the misses instead */
    struct lru_cache cache;
    struct ledger *ledger;
    size_t first_metric;
    bool is_continued; /* so it has started empty, and its misses may be undecided */
    ARRAY(struct undecided) undecided;

    /* The touches that wait. */
    size_t count;
    uint64_t touches[LAST_LEVEL_GROUP];
    struct miss_counts *counts[LAST_LEVEL_GROUP + 1]; /* NULL for a reference's second line */
};

void last_level_open(struct last_level *level, struct cache_geometry geometry,
                     struct ledger *ledger, size_t first_metric);
void last_level_close(struct last_level *level);

/* Looks up the touches that wait, and adds to their counts. */
void last_level_run(struct last_level *level);

/* For a reference that missed its first level. */
static inline void last_level_add(struct last_level *level, struct extent extent,
                                  struct miss_counts *counts)
{
    if (level->count + 2 > LAST_LEVEL_GROUP)
        last_level_run(level);
    level->touches[level->count] = extent.first;
    level->touches[level->count + 1] = extent.last;
    level->counts[level->count] = counts;
    level->counts[level->count + 1] = NULL;
    level->count += 1U + ((extent.first ^ extent.last) >> level->cache.line_bits != 0);
}

/* Moves counts into the ledger. No touch may wait for them. */
void last_level_charge(const struct last_level *level, struct miss_counts *counts);

/* Charges the undecided references that miss, given the cache that the slices before have left. */
void last_level_decide(struct last_level *level, const struct lru_cache *older);
