/* Sparse 64-bit cells in a few bytes each: sorted, and stored as differences.
 *
 * New values wait in a list, and are merged in when it has grown in proportion. The cells are
 * dealt into shards by page, so that a merge needs little room. */
#ifndef HPCMEM_COUNTERS_PACKED_COUNTERS_H
#define HPCMEM_COUNTERS_PACKED_COUNTERS_H

#include "base/buffer.h"
#include "tables/table.h"

enum { PAGE_CELL_BITS = 9, PAGE_CELLS = 1 << PAGE_CELL_BITS };

/* From this many cells on, a page is worth its memory. */
enum { DENSE_PAGE_CELLS = 128 };

enum { SHARD_BITS = 6, SHARD_COUNT = 1 << SHARD_BITS };

/* No value is 0. */
struct cell {
    uint64_t space;
    uint64_t index;
    uint64_t value;
};

enum cell_rule { CELLS_ADD, CELLS_OR };

static inline uint64_t cell_combine(enum cell_rule rule, uint64_t a, uint64_t b)
{
    return rule == CELLS_ADD ? a + b : a | b;
}

struct cell_shard {
    struct buffer packed;
    struct table waiting;
    size_t dense_pages;
};

struct packed_cells {
    enum cell_rule rule;
    size_t kept_shards;   /* the cells of the others are dropped */
    size_t dense_pages;   /* as of the latest merges */
    struct buffer merged; /* scratch */
    struct cell_shard shards[SHARD_COUNT];
};

struct packed_cells *packed_cells_create(enum cell_rule rule);
void packed_cells_destroy(struct packed_cells *cells);

void packed_cells_put(struct packed_cells *cells, struct cell cell);

/* Merges what is waiting, and returns the size of all. */
uint64_t packed_cells_settle(struct packed_cells *cells);

/* Drops half of the pages for good. The rest are a sample that tells the size of the whole. */
void packed_cells_thin(struct packed_cells *cells);

typedef void cell_visitor(void *context, struct cell cell);

/* Visits each cell once, those of a page in a row, and frees memory as it goes. */
void packed_cells_drain(struct packed_cells *cells, cell_visitor *visit, void *context);

#endif
