/* Runs batches through one thread's caches.
 *
 * It works in stages, each a tight loop over many references. Fetches run first, as I1 does not
 * depend on the data. Then the accesses go to D1, and the misses of both to the last level, in
 * order. */
#pragma once

#include "features/cache/last_level.h"
#include "features/cache/loop_touches.h"

struct simulation {
    struct plans plans;
    struct first_level first_levels[CACHE_LL];
    struct last_level last_level;
    struct loop_touches loop_touches;

    /* Within a batch. */
    ARRAY(struct touch_origin) fetch_misses;
    size_t next_fetch_miss;
    size_t next_change;
};

/* `hierarchy` is NULL for cachegrind's model. */
struct simulation *simulation_create(const struct cache_geometry *geometries,
                                     struct hierarchy *hierarchy, struct ledger *ledger,
                                     size_t first_metric);
void simulation_destroy(struct simulation *simulation);

static inline struct lru_cache *simulation_cache(struct simulation *simulation,
                                                 enum cache_name name)
{
    return name == CACHE_LL ? &simulation->last_level.cache : &simulation->first_levels[name].cache;
}

/* Call when the caches hold what a thread starts with. */
void simulation_begin_thread(struct simulation *simulation, bool is_continued);

/* The plans must cover the batch's code. The misses are left in them. */
void simulation_run(struct simulation *simulation, const struct batch *batch);
