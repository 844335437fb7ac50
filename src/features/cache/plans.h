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

/* The misses of a site or a fetch, until they are charged to its account. */
struct miss_counts {
    uint64_t first_level;
    uint64_t last_level;
    uint32_t account;
    enum request request;

    /* What the prefetcher knows of the site's misses in the first level. */
    uint32_t latest_line;
    int32_t latest_step;
};

/* A line of I1 that a block's fetches reach. Fetches that stay in the line before change nothing.
 */
struct fetched_line {
    struct extent fetch;
    struct miss_counts misses;
    uint16_t accesses_before; /* in its block */
    bool is_last;             /* of the fetch's lines */
    bool follows_first;       /* which is the item before this one */
};

static inline uint64_t fetched_address(const struct fetched_line *line)
{
    return line->is_last ? line->fetch.last : line->fetch.first;
}

struct block_plan {
    uint64_t leading[2]; /* addresses in its first two lines, or twice in the only one */
    uint32_t first_line;
    uint16_t lines;
    uint16_t accesses;
};

struct site_plan {
    uint32_t offset_limit; /* below this offset, an access lies in one D1 line; 0 for a prefetch */
    uint32_t reach;        /* from the first byte of its extent to the last */
};

struct plans {
    bool lets_stores_bypass; /* the caches, if they are non-temporal */
    ARRAY(struct block_plan) blocks;
    ARRAY(struct fetched_line) lines;
    ARRAY(struct site_plan) sites;
    ARRAY(struct miss_counts) site_misses;
};

void plans_clear(struct plans *plans);

/* Adds the plans of the code that has none yet. */
void plans_extend(struct plans *plans, const struct code *code,
                  const struct cache_geometry *geometries);

void plans_free(struct plans *plans);
