#include "features/objects/object_heap.h"

#include "system/budget.h"

#include <search.h>

enum {
    FEW_THREADS = 8,         /* each of which can have a replay of its own */
    KEEPING_REPLAY = 3,      /* two serve a main thread and workers that follow each other */
    BUDGET_PER_FREED = 8,    /* freed blocks may take this fraction */
    BYTES_PER_TREE_NODE = 80 /* with its item, and malloc's headers */
};

struct freed_block {
    struct heap_block block;
    struct moment death;
};

/* Blocks whose ends first differ in the same bit, below the same prefix. They all overlap, so they
 * lived one after the other. */
struct freed_place {
    struct freed_block *items;
    size_t count;
};

struct freed_area {
    struct address_span span;
    uint64_t levels; /* a bit for each level of the places within */
};

/* The items of both trees begin with a span. */
struct search_key {
    struct address_span span;
    struct address_span *gap; /* narrowed by each item that is passed */
};

/* Spans that overlap compare equal. */
static int compare_spans(const void *left, const void *right)
{
    const struct address_span *a = left;
    const struct address_span *b = right;
    return (a->first > b->last) - (a->last < b->first);
}

static int compare_and_narrow(const void *left, const void *right)
{
    const struct search_key *key = left;
    const struct address_span *item = right;
    int order = compare_spans(&key->span, item);
    if (order != 0)
        span_exclude(key->gap, key->span.first, item->first, item->last);
    return order;
}

static void intersect(struct address_span *span, struct address_span other)
{
    span->first = max_u64(span->first, other.first);
    span->last = min_u64(span->last, other.last);
}

/* Narrows the span to the item that holds the address, or to the gap between two. */
static const void *find_around(void *const *tree, uint64_t address, struct address_span *span)
{
    struct search_key key = {{address, address}, span};
    const struct address_span *const *found = tfind(&key, tree, compare_and_narrow);
    if (found)
        intersect(span, **found);
    return found ? *found : NULL;
}

static void *find_overlap(void *const *tree, struct address_span span)
{
    void *const *found = tfind(&span, tree, compare_spans);
    return found ? *found : NULL;
}

static unsigned level_of(struct address_span span)
{
    uint64_t difference = span.first ^ span.last;
    return difference ? 64 - (unsigned)__builtin_clzll(difference) : 0;
}

static void cover(struct freed_blocks *freed, struct address_span span)
{
    struct freed_area joined = {span, UINT64_C(1) << level_of(span)};
    for (struct freed_area *area; (area = find_overlap(&freed->areas, span));) {
        if (area->span.first <= span.first && span.last <= area->span.last) {
            area->levels |= joined.levels;
            return;
        }
        joined.span.first = min_u64(joined.span.first, area->span.first);
        joined.span.last = max_u64(joined.span.last, area->span.last);
        joined.levels |= area->levels;
        tdelete(area, &freed->areas, compare_spans);
        free(area);
        freed->bytes -= BYTES_PER_TREE_NODE;
    }
    struct freed_area *area = allocate(1, sizeof *area);
    *area = joined;
    require_memory(tsearch(area, &freed->areas, compare_spans));
    freed->bytes += BYTES_PER_TREE_NODE;
}

static void keep_freed(struct freed_blocks *freed, struct heap_block block, struct moment death)
{
    unsigned level = level_of(block.span);
    uint32_t number = pair_map_number(&freed->numbers, level, block.span.first >> level);
    if (number == freed->places.count) {
        ARRAY_PUSH(&freed->places, (struct freed_place){0});
        freed->bytes += sizeof(struct freed_place) + 2 * sizeof(struct pair_entry);
    }
    /* Most places see one block or two, so they start smaller than an ARRAY. */
    struct freed_place *place = &freed->places.items[number];
    if ((place->count & (place->count - 1)) == 0) {
        size_t growth = max_u64(place->count, 1);
        place->items = reallocate(place->items, place->count + growth, sizeof *place->items);
        freed->bytes += growth * sizeof *place->items;
    }
    place->items[place->count++] = (struct freed_block){block, death};
    cover(freed, block.span);
}

static const struct heap_block *find_freed(const struct freed_blocks *freed, struct moment now,
                                           uint64_t address, uint64_t levels)
{
    for (; levels != 0; levels &= levels - 1) {
        unsigned level = (unsigned)__builtin_ctzll(levels);
        uint64_t number = pair_map_get(&freed->numbers, level, address >> level);
        if (number == 0)
            continue;
        const struct freed_place *place = &freed->places.items[number - 1];
        size_t dead;
        COUNT_LEADING(dead, place->count, i, moment_precedes(place->items[i].death, now));
        const struct heap_block *block = dead < place->count ? &place->items[dead].block : NULL;
        if (block && moment_precedes(block->birth, now) && block->span.first <= address &&
            address <= block->span.last)
            return block;
    }
    return NULL;
}

static void forget_freed(struct object_heap *heap)
{
    struct freed_blocks *freed = &heap->freed;
    tdestroy(freed->areas, free);
    pair_map_free(&freed->numbers);
    for (size_t i = 0; i < freed->places.count; i++)
        free(freed->places.items[i].items);
    free(freed->places.items);
    *freed = (struct freed_blocks){0};
    heap->keeps_freed = false;
}

/* A block across the middle of all addresses would have no level. */
static bool can_keep(const struct freed_blocks *freed, const struct heap_block *block)
{
    uint64_t room = budget_get().bytes / BUDGET_PER_FREED;
    return (room == 0 || freed->bytes < room) && level_of(block->span) < 64;
}

/* An allocation also displaces blocks whose release the trace did not show. */
static void apply_change(struct object_heap *heap, const struct heap_change *change)
{
    struct address_span span = {change->address, last_byte(change->address, change->size)};
    for (struct heap_block *block; (block = find_overlap(&heap->live, span));) {
        if (heap->keeps_freed && !can_keep(&heap->freed, block))
            forget_freed(heap);
        if (heap->keeps_freed)
            keep_freed(&heap->freed, *block, change->moment);
        tdelete(block, &heap->live, compare_spans);
        free(block);
        heap->live_count--;
    }
    if (change->size > 0) {
        struct heap_block *block = allocate(1, sizeof *block);
        *block = (struct heap_block){span, change->caller, change->frame, change->moment};
        require_memory(tsearch(block, &heap->live, compare_spans));
        heap->live_count++;
    }
    heap->reached = (struct moment){change->moment.time, change->moment.sequence + 1};
}

static void begin_replay(struct object_heap *heap)
{
    object_heap_free(heap);
    heap->history = heap_history_open(heap->source, heap->process);
    heap->replays++;
    heap->keeps_freed =
        heap->replays == KEEPING_REPLAY &&
        heap->source->rows.catalog->processes.items[heap->process].threads > FEW_THREADS;
}

const struct heap_block *object_heap_find(struct object_heap *heap, struct moment now,
                                          uint64_t address, struct address_span *span)
{
    if (heap->replays == 0 || (moment_precedes(now, heap->reached) && !heap->keeps_freed))
        begin_replay(heap);
    for (const struct heap_change *change;
         (change = heap_history_peek(&heap->history)) && moment_precedes(change->moment, now);
         heap_history_advance(&heap->history))
        apply_change(heap, change);

    struct address_span around = *span;
    const struct heap_block *block = find_around(&heap->live, address, &around);
    if (!moment_precedes(now, heap->reached) || (block && moment_precedes(block->birth, now))) {
        *span = around;
        return block;
    }
    const struct freed_area *area = find_around(&heap->freed.areas, address, &around);
    block = area ? find_freed(&heap->freed, now, address, area->levels) : NULL;
    if (block)
        intersect(span, block->span);
    else
        *span = area ? (struct address_span){address, address} : around;
    return block;
}

uint64_t object_heap_bytes(const struct object_heap *heap)
{
    return heap->live_count * BYTES_PER_TREE_NODE + heap->freed.bytes;
}

void object_heap_free(struct object_heap *heap)
{
    heap_history_close(&heap->history);
    tdestroy(heap->live, free);
    forget_freed(heap);
    *heap = (struct object_heap){heap->source, heap->process, .replays = heap->replays};
}
