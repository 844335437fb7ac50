/* Runs batches through one thread's caches.
 *
 * It works in stages, each a tight loop over many references. Fetches run first, as I1 does not
 * depend on the data. Then a filter drops each access to the line that its set saw last, which
 * changes nothing. The rest go to D1, and the misses of both go to the last level, in order. */
#pragma once

#include "decode/steady.h"
#include "features/cache/lru_kernels.h"
#include "features/cache/plans.h"

enum { TOUCH_GROUP = 1024, MOST_TOUCHES = 3 * TOUCH_GROUP };

struct fetch_miss {
    uint32_t fetch;
    uint32_t accesses_before; /* in the batch */
};

/* What a lookup in D1 belongs to. */
struct touch_origin {
    uint32_t access; /* with SECOND_LINE, if the touch is of its last byte */
    uint32_t site;
};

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
    struct lru_cache caches[CACHE_COUNT];
    enum lru_kernel kernels[CACHE_COUNT];
    bool is_continued; /* so the last level has started empty, and its misses may be undecided */
    ARRAY(struct undecided) undecided;

    ARRAY(struct fetch_miss) fetch_misses; /* of the batch */
    size_t next_fetch_miss;
    size_t next_change;

    struct steady_finder steady;
    uint64_t *latest_lines; /* by set of D1 */
    uint64_t touches[MOST_TOUCHES];
    struct touch_origin origins[MOST_TOUCHES];

    ARRAY(struct first_level_miss) misses;
    struct u64_array last_level_touches;
    struct buffer lookups;
};

struct simulation *simulation_create(const struct cache_geometry *geometries, struct ledger *ledger,
                                     size_t first_metric);
void simulation_destroy(struct simulation *simulation);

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
