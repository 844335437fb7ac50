#include "analysis/page_table.h"

#include <string.h>

enum { SLAB_BYTES = 2 << 20 };

static void clear_front(struct page_table *table)
{
    memset(table->front, 0xff, sizeof table->front);
}

struct page_table *page_table_create(size_t width)
{
    struct page_table *table = allocate(1, sizeof *table);
    table->width = width;
    clear_front(table);
    return table;
}

void page_table_destroy(struct page_table *table)
{
    for (size_t i = 0; i < table->slabs.count; i++)
        release_table(table->slabs.items[i], SLAB_BYTES);
    free(table->slabs.items);
    free(table->pages.items);
    pair_map_free(&table->index);
    free(table);
}

static uint64_t *cells_of(const struct page_table *table, uint64_t index_value)
{
    return table->pages.items[index_value - 1].cells;
}

uint64_t *page_table_get(struct page_table *table, uint64_t space, uint64_t number)
{
    uint64_t *slot = pair_map_slot(&table->index, space, number);
    if (*slot == 0) {
        size_t within = table->pages.count % (SLAB_BYTES / sizeof(uint64_t) / table->width);
        if (within == 0)
            ARRAY_PUSH(&table->slabs, allocate_table(SLAB_BYTES));
        struct page page = {space, number, *ARRAY_LAST(&table->slabs) + within * table->width};
        ARRAY_PUSH(&table->pages, page);
        *slot = table->pages.count;
    }
    return cells_of(table, *slot);
}

uint64_t *page_table_peek(const struct page_table *table, uint64_t space, uint64_t number)
{
    uint64_t value = pair_map_get(&table->index, space, number);
    return value ? cells_of(table, value) : NULL;
}

void page_table_select(struct page_table *table, uint64_t space)
{
    if (space != table->space)
        clear_front(table);
    table->space = space;
}

uint64_t *page_table_miss(struct page_table *table, uint64_t number)
{
    struct front_entry *entry = page_table_front(table, number);
    table->front_misses++;
    *entry = (struct front_entry){number, page_table_get(table, table->space, number)};
    return entry->cells;
}
