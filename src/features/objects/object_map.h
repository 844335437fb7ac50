/* Which data object holds an address, at the scan's current point in a thread. */
#pragma once

#include "features/objects/heap_sites.h"
#include "features/objects/object_heap.h"
#include "features/objects/tables.h"
#include "scan/analysis.h"

/* Addresses that belong to one object. */
struct object_range {
    struct address_span span;
    uint32_t object;
    bool is_fixed; /* otherwise it holds only until the heap next changes */
};

/* Neighbouring instructions tend to use the same small block. */
struct recent_range {
    struct object_range range;
    uint64_t steps; /* of the map at that time, plus 1 */
};

enum { RECENT_RANGES = 1024 };

struct object_map {
    const struct scan_context *context;
    struct table objects; /* a row per object, with OBJECT_COLUMNS */
    struct pair_map numbers;
    ARRAY(struct fixed_range) fixed; /* variables, modules and stacks; sorted, without overlaps */
    struct object_range own_stack;
    struct object_heap heap;
    struct heap_sites sites;
    uint64_t *first_sequences; /* by thread of the process */

    /* What the thread sees of the heap changes only at its own changes and its clock's readings. */
    struct thread_changes own_changes;
    struct thread_clock clock;
    struct moment now;
    uint64_t steps; /* counts those points */
    uint64_t next_position;
    struct recent_range recent[RECENT_RANGES];
};

struct object_map object_map_create(const struct scan_context *context);
void object_map_free(struct object_map *map);

void object_map_begin_process(struct object_map *map);
void object_map_begin_thread(struct object_map *map);

/* Cuts a batch into stretches of accesses during which the heap does not change:
 *
 *     for (struct stretch stretch = {0}; object_map_next_stretch(map, batch, &stretch);) ...
 */
struct stretch {
    size_t first;
    size_t end;
    size_t end_block;
    struct lap_cursor laps;
};

bool object_map_next_stretch(struct object_map *map, const struct batch *batch,
                             struct stretch *stretch);

struct object_range object_map_find(struct object_map *map, uint64_t address);
