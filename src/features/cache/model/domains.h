/* Which threads share a last level. A trace does not say where each thread ran, so the busy ones
 * are spread evenly over the last levels that their ranks could use. */
#pragma once

#include "features/cache/model/outer_cache.h"
#include "features/cache/settings.h"
#include "trace/catalog.h"

struct domain {
    struct outer_shape shape;
    uint32_t threads;
    uint32_t untraced; /* ranks that take their part of the cache, but have no trace */
    uint64_t accesses;
};

struct domains {
    ARRAY(struct domain) list;
    uint32_t *of_thread; /* a thread that does little has one to itself */
};

struct domains domains_find(const struct catalog *catalog, const struct cache_settings *settings);
void domains_free(struct domains *domains);
