/* Exact counts per cache line, fast for dense footprints and compact for scattered ones.
 *
 * Counting always goes to dense pages. When there are too many, those that hold only a few lines
 * are moved to a hash map, so memory stays proportional to the number of distinct lines. */
#ifndef HPCMEM_ANALYSIS_LINE_COUNTER_H
#define HPCMEM_ANALYSIS_LINE_COUNTER_H

#include "analysis/page_table.h"
#include "base/team.h"

enum { PAGE_LINE_BITS = 9, PAGE_LINES = 1 << PAGE_LINE_BITS };

struct line_counter {
    struct page_table *dense;
    struct pair_map scattered; /* (space, line) to count */
    size_t page_limit;
};

struct line_counter line_counter_create(void);
void line_counter_free(struct line_counter *counter);

/* The counter of a line in the space selected in `dense`, valid until line_counter_compact. */
static inline uint64_t *line_counter_find(struct page_table *dense, uint64_t line)
{
    return page_table_find(dense, line >> PAGE_LINE_BITS) + line % PAGE_LINES;
}

/* Call now and then while counting. It does nothing unless the pages have reached their limit. */
void line_counter_compact(struct line_counter *counter);

/* For lines that are counted in bulk. `count` must not be 0. */
void line_counter_add(struct line_counter *counter, uint64_t space, uint64_t line, uint64_t count);

typedef void line_visitor(void *context, uint64_t space, uint64_t line, uint64_t count);

/* Collective. Visits every counted line once, on the rank that owns it, with its global count.
 * Leaves the counter empty. */
void line_counter_reduce(struct line_counter *counter, const struct team *team, line_visitor *visit,
                         void *context);

#endif
