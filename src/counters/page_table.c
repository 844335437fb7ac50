#include "counters/page_table.h"

#include <string.h>

enum {
    PAGE_BYTES = PAGE_COUNTERS * sizeof(uint64_t),
    SLAB_BYTES = 2 << 20,
    SLAB_PAGES = SLAB_BYTES / PAGE_BYTES
};

struct page_table *page_table_create(void)
{
    struct page_table *table = allocate(1, sizeof *table);
    memset(table->front, 0xff, sizeof table->front);
    return table;
}

static void release_spare_slabs(struct page_table *table)
{
    while (table->slabs.count * SLAB_PAGES >= table->pages.count + SLAB_PAGES)
        release_table(table->slabs.items[--table->slabs.count], SLAB_BYTES);
}

void page_table_destroy(struct page_table *table)
{
    table->pages.count = 0;
    release_spare_slabs(table);
    free(table->slabs.items);
    free(table->pages.items);
    free(table->filled.items);
    pair_map_free(&table->index);
    free(table);
}

static void clear_front(struct page_table *table)
{
    while (table->filled.count > 0)
        table->front[table->filled.items[--table->filled.count]].number = NO_VALUE;
}

void page_table_select(struct page_table *table, uint64_t space)
{
    if (space != table->space)
        clear_front(table);
    table->space = space;
}

uint64_t *page_table_find(struct page_table *table, uint64_t index)
{
    uint64_t *counter = page_table_peek(table, index);
    uint64_t number = index >> PAGE_COUNTER_BITS;
    uint64_t known = counter ? 0 : pair_map_get(&table->index, table->space, number);
    if (!known)
        return counter;

    struct front_entry *entry = &table->front[front_slot(number)];
    if (entry->number == NO_VALUE)
        ARRAY_PUSH(&table->filled, front_slot(number));
    *entry = (struct front_entry){number, table->pages.items[known - 1].counters};
    return entry->counters + index % PAGE_COUNTERS;
}

/* The nth page always has the nth place in the slabs. */
static uint64_t *append_page(struct page_table *table, uint64_t space, uint64_t number)
{
    size_t count = table->pages.count;
    if (count == table->slabs.count * SLAB_PAGES)
        ARRAY_PUSH(&table->slabs, allocate_table(SLAB_BYTES));
    struct page page = {
        space, number, table->slabs.items[count / SLAB_PAGES] + count % SLAB_PAGES * PAGE_COUNTERS};
    ARRAY_PUSH(&table->pages, page);
    *pair_map_slot(&table->index, space, number) = count + 1;
    return page.counters;
}

uint64_t *page_table_add(struct page_table *table, uint64_t index)
{
    memset(append_page(table, table->space, index >> PAGE_COUNTER_BITS), 0, PAGE_BYTES);
    return page_table_find(table, index);
}

HOT_LOOP static bool has_counters(const struct page *page, size_t least)
{
    size_t used = 0;
    for (size_t i = 0; least <= PAGE_COUNTERS && i < PAGE_COUNTERS; i++)
        used += page->counters[i] != 0;
    return used >= least;
}

static void visit_page(const struct page *page, counter_visitor *visit, void *context)
{
    for (uint64_t i = 0; i < PAGE_COUNTERS; i++)
        if (page->counters[i])
            visit(context, (struct counter){page->space, page->number << PAGE_COUNTER_BITS | i,
                                            page->counters[i]});
}

void page_table_evict(struct page_table *table, size_t least, counter_visitor *visit, void *context)
{
    size_t count = table->pages.count;
    table->pages.count = 0;
    pair_map_free(&table->index);
    clear_front(table);
    for (size_t i = 0; i < count; i++) {
        struct page page = table->pages.items[i];
        if (!has_counters(&page, least)) {
            visit_page(&page, visit, context);
            continue;
        }
        uint64_t *counters = append_page(table, page.space, page.number);
        if (counters != page.counters)
            memcpy(counters, page.counters, PAGE_BYTES);
    }
    release_spare_slabs(table);
}
