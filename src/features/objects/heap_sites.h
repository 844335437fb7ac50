/* Where heap blocks come from: the allocating call, and the calls that led to it. The driver needs
 * those to look through wrappers. */
#pragma once

#include "scan/analysis.h"

struct heap_site {
    struct location call;
    uint64_t path; /* a key that is the same on every rank; NO_VALUE if no callers are known */
};

struct heap_sites {
    const struct scan_context *context;
    uint32_t process;
    struct pair_map numbers; /* of that process's sites, by caller and frame */
    ARRAY(struct heap_site) known;
    struct pair_map paths; /* those that `callers` has */
    struct table callers;
    struct table counts; /* a row for each site and process */
};

struct heap_sites heap_sites_create(const struct scan_context *context);
void heap_sites_free(struct heap_sites *sites);

/* Takes the members of a heap_change in the current process. */
struct heap_site heap_sites_find(struct heap_sites *sites, uint64_t caller, uint64_t frame);

/* Goes through all allocations of the current process. */
void heap_sites_count(struct heap_sites *sites);

/* Collective. Publishes "heap_sites" and "heap_callers", and returns how many sites there are. */
uint64_t heap_sites_publish(struct heap_sites *sites, struct publisher *publisher);
