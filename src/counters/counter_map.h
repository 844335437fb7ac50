/* A 64-bit cell for each line or word of a footprint: fast where that is dense, and compact where
 * it is scattered.
 *
 * Busy pages of cells are dense arrays, and all other cells are packed. When there are too many
 * pages, the sparse ones are packed too. A hand-over moves every cell to the rank that owns it. */
#ifndef HPCMEM_COUNTERS_COUNTER_MAP_H
#define HPCMEM_COUNTERS_COUNTER_MAP_H

#include "counters/page_table.h"
#include "team/team.h"

enum { CANDIDATE_BITS = 10 };

struct cell_map {
    struct page_table *dense;
    struct packed_cells *scattered;
    struct packed_cells *owned; /* what hand-overs have brought */
    bool has_handed_over;
    size_t page_limit;
    uint64_t pageless; /* values so far that found no page */
    uint64_t front_misses;
    struct {
        uint64_t page;
        uint64_t values;
    } candidates[1 << CANDIDATE_BITS]; /* the latest pages that were missed */
};

/* Those of one scan, in the same order on every rank. */
struct cell_maps {
    ARRAY_FIELDS(struct cell_map *);
    uint64_t lookups; /* for --stats */
};

/* The list owns the new map. */
struct cell_map *cell_maps_add(struct cell_maps *maps, enum cell_rule rule);
void cell_maps_free(struct cell_maps *maps);

/* Works in the space that is selected in `dense`. Where page_table_peek finds the cell, changing
 * it directly is quicker; that pointer is valid until the map is tidied or handed over. */
void cell_map_put(struct cell_map *map, uint64_t index, uint64_t value);

/* Call now and then. It does nothing unless the pages have reached their limit. */
void cell_map_tidy(struct cell_map *map);

/* Collective. */
void cell_map_hand_over(struct cell_map *map, const struct team *team);

/* Collective. Visits each cell once, with its global value, on the rank that owns its page.
 * Leaves the map empty. */
void cell_map_reduce(struct cell_map *map, const struct team *team, cell_visitor *visit,
                     void *context);

#endif
