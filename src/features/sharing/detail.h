/* The last pass of the sharing analysis: which code touches which bytes of the top lines.
 * Knowing those lines first spares keeping that much for every line. */
#pragma once

#include "features/objects/object_map.h"
#include "features/sharing/tables.h"

enum { WATCH_SLOTS = 1 << 14 };

/* An access that a site has made to one line, which it is likely to repeat. */
struct latest_access {
    uint64_t address;
    uint64_t stretch;
    uint32_t row; /* of the charges; NO_INDEX if the line is not watched */
};

struct sharing_detail {
    uint64_t stretches;
    ARRAY(struct latest_access) latest; /* by site */
    const struct scan_context *context;
    uint64_t minimum; /* accesses that make a thread contend */
    struct object_map map;
    struct pair_map lines;            /* (process, address) to a row of "sharing", plus 1 */
    struct pair_map processes;        /* that have any */
    bool may_be_watched[WATCH_SLOTS]; /* by a line's number, modulo their count */
    struct pair_map touchers;         /* numbers each pair of a site's account and an object */
    struct pair_map rows;
    struct table charges;
};

struct sharing_detail sharing_detail_create(const struct scan_context *context, uint64_t minimum);
void sharing_detail_free(struct sharing_detail *detail);

/* `top` has the first rows of "sharing". */
void sharing_detail_watch(struct sharing_detail *detail, const struct table *top);
void sharing_detail_feed(struct sharing_detail *detail, const struct batch *batch);

/* Collective. Publishes "sharing_sites", for the threads that contend. */
void sharing_detail_publish(struct sharing_detail *detail, struct publisher *publisher);
