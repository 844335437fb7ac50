/* Dense pages of counters, found through a direct-mapped cache in front of a hash map.
 * A hit costs one compare; a collision evicts. */
#pragma once

#include "base/pair_map.h"
#include "counters/packed_counters.h"

enum { FRONT_BITS = 16 };

struct page {
    uint64_t space;
    uint64_t number;
    uint64_t *counters;
};

struct front_entry {
    uint64_t number; /* NO_VALUE if empty */
    uint64_t *counters;
};

struct page_table {
    ARRAY(struct page) pages;
    struct pair_map index;
    ARRAY(uint64_t *) slabs;
    uint64_t space;          /* of the pages in the front cache */
    struct u32_array filled; /* entries of the front cache */
    struct front_entry front[1 << FRONT_BITS];
};

struct page_table *page_table_create(void);
void page_table_destroy(struct page_table *table);

/* Sets the address space that the next three functions work in. */
void page_table_select(struct page_table *table, uint64_t space);

static inline uint32_t front_slot(uint64_t number)
{
    /* Multiplying keeps neighbours apart, and also arrays that are a power of two apart. */
    return (uint32_t)(number * 0x9e3779b97f4a7c15U >> (64 - FRONT_BITS));
}

/* The counter if its page is in the front cache, or NULL. */
static inline uint64_t *page_table_peek(const struct page_table *table, uint64_t index)
{
    const struct front_entry *entry = &table->front[front_slot(index >> PAGE_COUNTER_BITS)];
    if (UNLIKELY(entry->number != index >> PAGE_COUNTER_BITS))
        return NULL;
    if (!entry->counters)
        __builtin_unreachable();
    return entry->counters + index % PAGE_COUNTERS;
}

/* The counter if it has a page, which then enters the front cache; or NULL. */
uint64_t *page_table_find(struct page_table *table, uint64_t index);

/* For a counter that has no page: adds one of zeros. */
uint64_t *page_table_add(struct page_table *table, uint64_t index);

/* Removes each page with fewer than `least` counters in use, and visits those counters. The other
 * pages may move. */
void page_table_evict(struct page_table *table, size_t least, counter_visitor *visit,
                      void *context);
