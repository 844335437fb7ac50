/* What the simulation works out once for each block and site. */
#pragma once

#include "decode/code.h"
#include "features/cache/settings.h"

/* In the order of their metrics, first level and then last. */
enum request { REQUEST_FETCH, REQUEST_READ, REQUEST_WRITE, REQUEST_COUNT };

/* The bytes that a reference presents to a cache: one line or two. */
struct extent {
    uint64_t first;
    uint64_t last;
};

/* A fetch that can miss: it reaches a line that the fetch before it in the block did not. */
struct fetch {
    struct extent extent;
    uint32_t account;
    uint32_t accesses_before; /* in its block */
};

struct block_plan {
    uint32_t first_fetch;
    uint16_t fetches;
    uint16_t accesses;
};

struct site_plan {
    uint32_t offset_limit; /* below this offset, an access lies in one D1 line; 0 for a prefetch */
    uint32_t reach;        /* from the first byte of its extent to the last */
    uint32_t account;      /* as of the latest change that the simulation has passed */
    enum request request;
};

struct plans {
    ARRAY(struct block_plan) blocks;
    ARRAY(struct fetch) fetches;
    ARRAY(struct site_plan) sites;
};

void plans_clear(struct plans *plans);

/* Adds the plans of the code that has none yet. */
void plans_extend(struct plans *plans, const struct code *code,
                  const struct cache_geometry *geometries);

void plans_free(struct plans *plans);
