/* A 64-bit counter for each line or word of a footprint: fast where that is dense, and compact
 * where it is scattered.
 *
 * Busy pages of counters are dense arrays, and all other counters are packed. When there are too
 * many pages, the sparse ones are packed too. A hand-over moves every counter to the rank that owns
 * it. */
#pragma once

#include "counters/page_table.h"
#include "team/team.h"

enum { CANDIDATE_BITS = 10 };

/* Scattered counters are found and prefetched this many at a time, and only then changed. */
enum { SCATTER_GROUP = 256 };

struct counter_map {
    struct page_table *dense;
    struct packed_counters *scattered;
    struct packed_counters *owned; /* what hand-overs have brought */
    bool has_handed_over;
    size_t page_limit;
    uint64_t pageless; /* values so far that found no page */
    struct {
        uint64_t page;
        uint64_t values;
    } candidates[1 << CANDIDATE_BITS]; /* the latest pages that were missed */
};

/* Those of one scan, in the same order on every rank. */
struct counter_maps {
    ARRAY_FIELDS(struct counter_map *);
};

/* The list owns the new map. */
struct counter_map *counter_maps_add(struct counter_maps *maps, enum counter_rule rule);
void counter_maps_free(struct counter_maps *maps);

/* Works in the space that is selected in `dense`. Where page_table_peek finds the counter, changing
 * it directly is quicker; that pointer is valid until the map is tidied or handed over. */
void counter_map_put(struct counter_map *map, uint64_t index, uint64_t value);

/* The same value for `count` counters in a row. */
void counter_map_put_range(struct counter_map *map, uint64_t first, uint64_t count, uint64_t value);

/* Call now and then. It does nothing unless the pages have reached their limit. */
void counter_map_tidy(struct counter_map *map);

/* Collective. */
void counter_map_hand_over(struct counter_map *map, const struct team *team);

/* Collective. Visits each counter once, with its global value, on the rank that owns its page.
 * Leaves the map empty. */
void counter_map_reduce(struct counter_map *map, const struct team *team, counter_visitor *visit,
                        void *context);
