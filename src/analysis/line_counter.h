/* Exact counts per cache line, fast for dense footprints and compact for scattered ones.
 *
 * Lines are counted in dense pages or, while their page has seen little use, in a hash map. When
 * there are too many pages, those that hold only a few lines move back to the map, so memory stays
 * proportional to the number of distinct lines. */
#ifndef HPCMEM_ANALYSIS_LINE_COUNTER_H
#define HPCMEM_ANALYSIS_LINE_COUNTER_H

#include "analysis/page_table.h"
#include "base/team.h"

enum { PAGE_LINE_BITS = 9, PAGE_LINES = 1 << PAGE_LINE_BITS };

struct line_counter {
    struct page_table *dense;
    struct pair_map scattered; /* (space, line) to count */
    size_t page_limit;
    uint64_t pageless; /* counts so far that found no page */
};

struct line_counter line_counter_create(void);
void line_counter_free(struct line_counter *counter);

/* Both work in the address space selected in `dense`. The first is the fast path: the line's
 * counter, valid until line_counter_compact, or NULL if only the second can count it. */
static inline uint64_t *line_counter_peek(struct page_table *dense, uint64_t line)
{
    const struct front_entry *entry = page_table_front(dense, line >> PAGE_LINE_BITS);
    if (UNLIKELY(entry->number != line >> PAGE_LINE_BITS))
        return NULL;
    if (!entry->cells)
        __builtin_unreachable();
    return entry->cells + line % PAGE_LINES;
}

void line_counter_count(struct line_counter *counter, uint64_t line, uint64_t count);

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
