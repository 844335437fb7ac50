/* The memory system of a node, as far as the cache model knows it. */
#pragma once

#include "base/error.h"
#include "base/number.h"

enum cache_name { CACHE_I1, CACHE_D1, CACHE_LL, CACHE_L2, CACHE_COUNT };

enum { MACHINE_TEXT = 128, TLB_WAYS = 8 };

struct cache_geometry {
    uint64_t size; /* 0 for a cache that is not there */
    uint64_t ways;
    uint64_t line_size;
};

struct machine {
    char name[MACHINE_TEXT];
    struct cache_geometry caches[CACHE_COUNT]; /* an L2 is private */
    uint64_t sharing_cores;                    /* of one last level */
    bool is_exclusive;                         /* the last level holds what the L2s have evicted */
    uint64_t tlb_entries;                      /* in its last level */
    uint64_t page_size;
    uint64_t memory_domains; /* the NUMA nodes over which a process's threads can spread */

    /* Where a recorded rank could run, as lists such as "0-3". Empty for any other machine. */
    char cpus[MACHINE_TEXT];
    char last_levels[MACHINE_TEXT];
};

extern const char *const cache_names[CACHE_COUNT];

static inline uint64_t cache_lines(struct cache_geometry cache)
{
    return cache.size / cache.line_size;
}

static inline uint64_t cache_sets(struct cache_geometry cache)
{
    return cache_lines(cache) / cache.ways;
}

/* "SIZE,WAYS,LINE". A first level must have a power of two of sets. The caller frees the text. */
bool cache_geometry_read(struct cache_geometry *cache, const char *text, bool is_first_level,
                         struct error *error);
char *cache_geometry_spell(struct cache_geometry cache);

/* The text that a store keeps, which the caller frees. Reading fails for one that is not sound. */
char *machine_write(const struct machine *machine);
bool machine_read(struct machine *machine, const char *text);

/* "I1 32 KiB, 8-way, 64 B lines; D1 ...". The caller frees. */
char *caches_describe(const struct cache_geometry caches[CACHE_COUNT]);
