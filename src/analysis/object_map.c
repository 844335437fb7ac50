#include "analysis/object_map.h"

#include "model/load_map.h"

#include <search.h>

/* A trace shows where calls stored their return addresses; a leaf function's frame lies below. */
enum {
    PAGE = 4096,
    LEAF_FRAME = 64 << 10,
    USUAL_STACK = 8 << 20,
    LARGEST_STACK = 1 << 30,
};

/* Objects get their numbers only when touched: most of a library's variables never are. */
struct fixed_range {
    uint64_t first;
    uint64_t last;
    enum object_kind kind;
    uint32_t owner;   /* a module, or a stack's thread */
    uint64_t address; /* of a variable, in its ELF file */
    uint64_t size;
};

struct heap_block {
    uint64_t first;
    uint64_t last;
    const struct heap_change *allocation;
    struct object_range *gap; /* in a search key: narrowed by each block that is passed */
};

struct object_map object_map_create(const struct scan_context *context)
{
    return (struct object_map){.context = context, .objects = table_create("", "", OBJECT_COLUMNS)};
}

void object_map_free(struct object_map *map)
{
    tdestroy(map->heap_blocks, free);
    table_free(&map->objects);
    pair_map_free(&map->numbers);
    free(map->fixed.items);
}

static uint32_t number_object(struct object_map *map, struct fixed_range object)
{
    uint32_t number =
        pair_map_number(&map->numbers, (uint64_t)object.kind << 32 | object.owner, object.address);
    if (number < map->objects.rows)
        return number;
    bool is_in_module = object.kind == OBJECT_GLOBAL ||
                        (object.kind == OBJECT_UNKNOWN && object.owner != MODULE_UNKNOWN);
    const uint64_t row[OBJECT_WIDTH] = {
        [OBJECT_KIND] = object.kind,
        [OBJECT_MODULE] = is_in_module ? object.owner : NO_VALUE,
        [OBJECT_VARIABLE] = object.kind == OBJECT_GLOBAL ? object.address : NO_VALUE,
        [OBJECT_CALLER_MODULE] = object.kind == OBJECT_HEAP ? object.owner : NO_VALUE,
        [OBJECT_CALLER] = object.kind == OBJECT_HEAP ? object.address : NO_VALUE,
        [OBJECT_THREAD] = object.kind == OBJECT_STACK ? object.owner : NO_VALUE,
        [OBJECT_SIZE] = object.size ? object.size : NO_VALUE,
    };
    table_add(&map->objects, row);
    return number;
}

/* The size is 0 for a thread whose stack is unknown. */
static struct fixed_range stack_of(const struct run *run, uint32_t number)
{
    const struct run_thread *thread = &run->threads.items[number];
    struct fixed_range stack = {.first = 1, .kind = OBJECT_STACK, .owner = number};
    if (thread->stack_low > thread->stack_high)
        return stack;
    /* A larger span means a second stack, for signals or coroutines. */
    uint64_t span = thread->stack_high - thread->stack_low;
    uint64_t depth = span > LARGEST_STACK ? USUAL_STACK : span + LEAF_FRAME;
    stack.first = thread->stack_high - min_u64(depth, thread->stack_high);
    stack.last = thread->stack_high | (PAGE - 1);
    stack.size = span > LARGEST_STACK ? USUAL_STACK : span + sizeof(uint64_t);
    return stack;
}

static void add_module_gap(struct object_map *map, uint32_t module, uint64_t first, uint64_t end)
{
    struct fixed_range gap = {
        .first = first, .last = end - 1, .kind = OBJECT_UNKNOWN, .owner = module};
    if (first < end)
        ARRAY_PUSH(&map->fixed, gap);
}

static void add_module(struct object_map *map, const struct mapping_row *mapping, uint32_t module)
{
    const struct variables *variables = &map->context->variables[module];
    uint64_t next = mapping->start;
    for (size_t i = 0; i < variables->count; i++) {
        struct variable variable = variables->items[i];
        uint64_t start = variable.start + mapping->bias;
        uint64_t size = variable.end - variable.start;
        if (start < next || !range_fits(start, size, mapping->end))
            continue;
        add_module_gap(map, module, next, start);
        struct fixed_range range = {start,  start + size - 1, OBJECT_GLOBAL,
                                    module, variable.start,   size};
        ARRAY_PUSH(&map->fixed, range);
        next = start + size;
    }
    add_module_gap(map, module, next, mapping->end);
}

/* Nothing says which of two overlapping modules held an address when it was touched. */
static bool is_reliable(const struct mapping_row *mappings, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++)
        if (!(mappings[i].flags & MAPPING_GUESSED) &&
            mappings_conflict(&mappings[i], &mappings[index]))
            return false;
    return !(mappings[index].flags & MAPPING_GUESSED);
}

static int compare_fixed(const void *left, const void *right)
{
    const struct fixed_range *a = left;
    const struct fixed_range *b = right;
    int order = compare_u64(a->first, b->first);
    order = order ? order : compare_u64(a->kind, b->kind);
    return order ? order : compare_u64(a->owner, b->owner);
}

/* Later threads reuse the stacks of earlier ones. The range that starts first keeps the overlap. */
static void remove_overlaps(struct object_map *map)
{
    ARRAY_SORT(&map->fixed, compare_fixed);
    size_t kept = 0;
    for (size_t i = 0; i < map->fixed.count; i++) {
        struct fixed_range range = map->fixed.items[i];
        if (kept > 0 && range.last <= map->fixed.items[kept - 1].last)
            continue;
        if (kept > 0)
            range.first = max_u64(range.first, map->fixed.items[kept - 1].last + 1);
        map->fixed.items[kept++] = range;
    }
    map->fixed.count = kept;
}

void object_map_begin_process(struct object_map *map)
{
    const struct run *run = map->context->run;
    const struct run_process *process = &run->processes.items[map->context->process];
    uint64_t first = process->row->first_mapping;
    const struct mapping_row *mappings = run->parts.items[process->part].mappings.items + first;
    map->fixed.count = 0;
    for (size_t i = 0; i < process->row->mappings; i++)
        if (is_reliable(mappings, process->row->mappings, i))
            add_module(map, &mappings[i], run->mapping_modules[process->part][first + i]);
    for (uint32_t i = 0; i < process->threads; i++) {
        struct fixed_range stack = stack_of(run, process->first_thread + i);
        if (stack.size > 0)
            ARRAY_PUSH(&map->fixed, stack);
    }
    remove_overlaps(map);
}

static void find_next_change(struct object_map *map)
{
    const struct scan_context *context = map->context;
    const struct heap_history *heap = context->heap;
    uint32_t thread =
        context->thread - context->run->processes.items[context->process].first_thread;
    map->next_position =
        map->next_change < heap->changes.count
            ? heap_change_position(heap, &heap->changes.items[map->next_change], thread)
            : NO_VALUE;
}

void object_map_begin_thread(struct object_map *map)
{
    struct fixed_range stack = stack_of(map->context->run, map->context->thread);
    map->own_stack =
        (struct object_range){stack.first, stack.last, number_object(map, stack), true};
    tdestroy(map->heap_blocks, free);
    map->heap_blocks = NULL;
    map->next_change = 0;
    find_next_change(map);
}

/* Shrinks a range around an address, to leave out another range that does not hold the address. */
static void exclude(struct object_range *range, uint64_t address, uint64_t first, uint64_t last)
{
    if (last < address)
        range->first = max_u64(range->first, last + 1);
    else
        range->last = min_u64(range->last, first - 1);
}

/* Blocks that overlap compare equal. */
static int compare_blocks(const void *left, const void *right)
{
    const struct heap_block *key = left;
    const struct heap_block *block = right;
    int order = (key->first > block->last) - (key->last < block->first);
    if (order != 0 && key->gap)
        exclude(key->gap, key->first, block->first, block->last);
    return order;
}

/* An allocation also displaces blocks whose release the trace did not show. */
static void apply_change(struct object_map *map, const struct heap_change *change)
{
    struct heap_block key = {change->address, last_byte(change->address, change->size), change,
                             NULL};
    for (struct heap_block **found; (found = tfind(&key, &map->heap_blocks, compare_blocks));) {
        struct heap_block *block = *found;
        tdelete(block, &map->heap_blocks, compare_blocks);
        free(block);
    }
    if (change->size > 0) {
        struct heap_block *block = allocate(1, sizeof *block);
        *block = key;
        require_memory(tsearch(block, &map->heap_blocks, compare_blocks));
    }
}

bool object_map_next_stretch(struct object_map *map, const struct batch *batch,
                             struct stretch *stretch)
{
    if (stretch->end_block == batch->block_count)
        return false;
    while (map->next_position <= batch->position + stretch->end_block) {
        apply_change(map, &map->context->heap->changes.items[map->next_change++]);
        find_next_change(map);
    }
    stretch->first = stretch->end;
    if (map->next_position - batch->position >= batch->block_count) {
        stretch->end = batch->access_count;
        stretch->end_block = batch->block_count;
    }
    while (stretch->end_block < min_u64(map->next_position - batch->position, batch->block_count))
        stretch->end += map->context->code->blocks.items[batch->blocks[stretch->end_block++]].sites;
    return true;
}

struct location allocation_site(const struct scan_context *context,
                                const struct heap_change *change)
{
    return run_locate(context->run, context->process, change->caller - 1, true);
}

static void find_in_heap(struct object_map *map, uint64_t address, struct object_range *range)
{
    struct heap_block key = {address, address, NULL, range};
    struct heap_block *const *found = tfind(&key, &map->heap_blocks, compare_blocks);
    struct fixed_range object = {.kind = OBJECT_UNKNOWN, .owner = MODULE_UNKNOWN};
    if (found) {
        struct location site = allocation_site(map->context, (*found)->allocation);
        object = (struct fixed_range){
            .kind = OBJECT_HEAP, .owner = site.module, .address = site.address};
        range->first = max_u64(range->first, (*found)->first);
        range->last = min_u64(range->last, (*found)->last);
    }
    range->object = number_object(map, object);
}

struct object_range object_map_find(struct object_map *map, uint64_t address)
{
    const struct object_range *stack = &map->own_stack;
    if (stack->first <= address && address <= stack->last)
        return *stack;
    struct object_range range = {.last = UINT64_MAX};
    if (stack->first <= stack->last)
        exclude(&range, address, stack->first, stack->last);

    size_t below = ARRAY_COUNT_AT_OR_BELOW(&map->fixed, address);
    const struct fixed_range *fixed = map->fixed.items;
    if (below > 0 && address <= fixed[below - 1].last)
        return (struct object_range){max_u64(range.first, fixed[below - 1].first),
                                     min_u64(range.last, fixed[below - 1].last),
                                     number_object(map, fixed[below - 1]), true};
    if (below > 0)
        exclude(&range, address, fixed[below - 1].first, fixed[below - 1].last);
    if (below < map->fixed.count)
        exclude(&range, address, fixed[below].first, fixed[below].last);
    find_in_heap(map, address, &range);
    return range;
}
