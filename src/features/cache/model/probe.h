/* A second, slow D1 that sees some of the batches access by access. It tells how much of each
 * fetched line is used, and which misses a cache with a hashed index would not have. */
#pragma once

#include "features/cache/lru_cache.h"
#include "features/cache/model/metrics.h"
#include "features/cache/model/site_accounts.h"

struct probed_line {
    uint64_t line;
    uint64_t last_use; /* 0 in an empty way */
    uint64_t used;     /* a bit for each 64th of the line, or for each byte */
    uint32_t account;  /* of the access that fetched it */
};

struct probe {
    struct cache_geometry geometry;
    struct model_ledger ledger;
    struct probed_line *lines; /* by set and way */
    struct lru_cache hashed;
    struct site_accounts accounts;
    uint64_t accesses; /* that it has seen of this thread */
    uint64_t batches;
    struct pair_map typical_sites; /* of the batches that it chose for their sake */
};

struct probe probe_create(struct cache_geometry geometry, struct model_ledger ledger);
void probe_feed(struct probe *probe, const struct code *code, struct batch *batch);

/* Also empties it. */
void probe_end_thread(struct probe *probe);
void probe_free(struct probe *probe);
