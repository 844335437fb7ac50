/* Dense pages of counters, found through a direct-mapped cache in front of a hash map.
 * A hit costs one compare; a collision evicts. Pages never move. */
#ifndef HPCMEM_ANALYSIS_PAGE_TABLE_H
#define HPCMEM_ANALYSIS_PAGE_TABLE_H

#include "base/array.h"
#include "base/number.h"
#include "base/pair_map.h"

enum { FRONT_BITS = 16 };

struct page {
    uint64_t space;
    uint64_t number; /* never NO_VALUE */
    uint64_t *cells;
};

struct front_entry {
    uint64_t number;
    uint64_t *cells;
};

struct page_table {
    size_t width; /* cells per page */
    ARRAY(struct page) pages;
    struct pair_map index;
    ARRAY(uint64_t *) slabs;
    uint64_t front_misses;
    uint64_t space; /* of the pages in the front cache */
    struct front_entry front[1 << FRONT_BITS];
};

struct page_table *page_table_create(size_t width);
void page_table_destroy(struct page_table *table);

/* The page's cells; zeros if it is new. */
uint64_t *page_table_get(struct page_table *table, uint64_t space, uint64_t number);

/* NULL if absent. */
uint64_t *page_table_peek(const struct page_table *table, uint64_t space, uint64_t number);

/* Sets the address space that page_table_find looks in. */
void page_table_select(struct page_table *table, uint64_t space);

/* Where the front cache keeps a page. It is there if the entry has its number. */
static inline struct front_entry *page_table_front(struct page_table *table, uint64_t number)
{
    /* Multiplying keeps neighbours apart, and also arrays that are a power of two apart. */
    return &table->front[number * 0x9e3779b97f4a7c15U >> (64 - FRONT_BITS)];
}

/* Brings a page into the front cache, adding it if it is new. */
uint64_t *page_table_miss(struct page_table *table, uint64_t number);

static inline uint64_t *page_table_find(struct page_table *table, uint64_t number)
{
    const struct front_entry *entry = page_table_front(table, number);
    return LIKELY(entry->number == number) ? entry->cells : page_table_miss(table, number);
}

#endif
