/* The second pass of the sharing analysis: which code touches which bytes of the top lines.
 * Knowing those lines first spares keeping that much for every line. */
#pragma once

#include "features/objects/object_map.h"
#include "features/sharing/tables.h"

/* The bytes of an access that lie in one line. */
struct line_piece {
    uint64_t line; /* its address */
    uint64_t first_byte;
    uint64_t last_byte;
};

/* The first piece of the bytes `address` to `last`; next_piece steps to the others. */
static inline struct line_piece piece_from(uint64_t address, uint64_t last, uint64_t line_size)
{
    uint64_t line = address & ~(line_size - 1);
    return (struct line_piece){line, address - line, min_u64(last - line, line_size - 1)};
}

static inline bool next_piece(struct line_piece *piece, uint64_t last, uint64_t line_size)
{
    if (last - piece->line < line_size)
        return false;
    *piece = piece_from(piece->line + line_size, last, line_size);
    return true;
}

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
    struct pair_map lines;     /* (process, address) to a row of "sharing", plus 1 */
    struct pair_map processes; /* that have any */
    struct pair_map touchers;  /* numbers each pair of a site's account and an object */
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
