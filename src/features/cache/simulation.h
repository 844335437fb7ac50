/* Runs batches through one thread's caches.
 *
 * It works in stages, each a tight loop over many references. Fetches run first, as I1 does not
 * depend on the data. Then the accesses go to D1, and the misses of both to the last level, in
 * order. */
#pragma once

#include "features/cache/loop_touches.h"

struct first_level_miss {
    uint32_t account;
    uint16_t request;
    uint16_t lines; /* of the last level */
};

/* A reference whose outcome in the last level depends on the slices before. */
struct undecided {
    uint64_t lines[2]; /* NO_VALUE for a line whose outcome is known */
    uint32_t account;
    enum request request;
    bool has_missed;
};

struct simulation {
    struct ledger *ledger;
    size_t first_metric;
    struct plans plans;
    struct first_level first_levels[CACHE_LL];
    struct lru_cache last_level;
    enum lru_kernel last_level_kernel;
    bool is_continued; /* so the last level has started empty, and its misses may be undecided */
    ARRAY(struct undecided) undecided;

    ARRAY(struct touch_origin) fetch_misses; /* of the batch */
    size_t next_fetch_miss;
    size_t next_change;

    struct loop_touches loop_touches;

    ARRAY(struct first_level_miss) misses;
    struct u64_array last_level_touches;
    struct buffer lookups;
};

struct simulation *simulation_create(const struct cache_geometry *geometries, struct ledger *ledger,
                                     size_t first_metric);
void simulation_destroy(struct simulation *simulation);

static inline struct lru_cache *simulation_cache(struct simulation *simulation,
                                                 enum cache_name name)
{
    return name == CACHE_LL ? &simulation->last_level : &simulation->first_levels[name].cache;
}

/* Call when the caches hold what a thread starts with. */
void simulation_begin_thread(struct simulation *simulation, bool is_continued);

/* The plans must cover the batch's code. */
void simulation_run(struct simulation *simulation, const struct batch *batch);

static inline void simulation_charge_last_level(const struct simulation *simulation,
                                                uint32_t account, enum request request)
{
    ledger_charge(simulation->ledger, account, simulation->first_metric + REQUEST_COUNT + request,
                  1);
}
