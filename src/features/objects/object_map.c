#include "features/objects/object_map.h"

#include "trace/load_map.h"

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

struct object_map object_map_create(const struct scan_context *context)
{
    return (struct object_map){.context = context,
                               .objects = table_create("", "", OBJECT_COLUMNS),
                               .sites = heap_sites_create(context)};
}

void object_map_free(struct object_map *map)
{
    object_heap_free(&map->heap);
    heap_sites_free(&map->sites);
    free(map->first_sequences);
    thread_changes_close(&map->own_changes);
    thread_clock_close(&map->clock);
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
        [OBJECT_CALLER_MODULE] = NO_VALUE,
        [OBJECT_CALLER] = NO_VALUE,
        [OBJECT_THREAD] = object.kind == OBJECT_STACK ? object.owner : NO_VALUE,
        [OBJECT_SIZE] = object.size ? object.size : NO_VALUE,
    };
    table_add(&map->objects, row);
    return number;
}

/* The size is 0 for a thread whose stack is unknown. */
static struct fixed_range stack_of(const struct catalog *catalog, uint32_t number)
{
    const struct catalog_thread *thread = &catalog->threads.items[number];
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
    const struct catalog *catalog = map->context->catalog;
    const struct catalog_process *process = &catalog->processes.items[map->context->process];
    uint64_t first = process->row->first_mapping;
    const struct mapping_row *mappings = catalog->parts.items[process->part].mappings.items + first;
    map->fixed.count = 0;
    for (size_t i = 0; i < process->row->mappings; i++)
        if (is_reliable(mappings, process->row->mappings, i))
            add_module(map, &mappings[i], catalog->mapping_modules[process->part][first + i]);
    for (uint32_t i = 0; i < process->threads; i++) {
        struct fixed_range stack = stack_of(catalog, process->first_thread + i);
        if (stack.size > 0)
            ARRAY_PUSH(&map->fixed, stack);
    }
    remove_overlaps(map);

    object_heap_free(&map->heap);
    map->heap =
        (struct object_heap){.source = map->context->events, .process = map->context->process};
    free(map->first_sequences);
    map->first_sequences = heap_first_sequences(catalog, map->context->process);
}

static uint32_t thread_in_process(const struct scan_context *context)
{
    return context->thread - context->catalog->processes.items[context->process].first_thread;
}

/* Up to its first reading, a thread sees what the others did before that. */
static void move_to(struct object_map *map, uint64_t position)
{
    const struct heap_change *own = &map->own_changes.next;
    while (own->position <= position)
        thread_changes_advance(&map->own_changes);
    thread_clock_pass(&map->clock, position);
    map->now = (struct moment){map->clock.has_started ? map->clock.time : map->clock.next_time,
                               map->first_sequences[thread_in_process(map->context) + 1]};
    if (own->position != NO_VALUE && moment_precedes(own->moment, map->now))
        map->now = own->moment;
    map->next_position = min_u64(own->position, map->clock.next_position);
    map->steps++;
}

void object_map_begin_thread(struct object_map *map)
{
    const struct scan_context *context = map->context;
    struct fixed_range stack = stack_of(context->catalog, context->thread);
    map->own_stack =
        (struct object_range){{stack.first, stack.last}, number_object(map, stack), true};
    map->next_position = NO_VALUE;
    map->steps++;
    if (map->first_sequences[context->catalog->processes.items[context->process].threads] == 0)
        return;
    thread_changes_close(&map->own_changes);
    thread_clock_close(&map->clock);
    thread_changes_open(&map->own_changes, context->events, context->thread,
                        map->first_sequences[thread_in_process(context)]);
    map->clock = thread_clock_open(context->events, context->thread);
    move_to(map, 0);
}

bool object_map_next_stretch(struct object_map *map, const struct batch *batch,
                             struct stretch *stretch)
{
    if (stretch->end_block == batch->block_count)
        return false;
    if (map->next_position <= batch->position + stretch->end_block)
        move_to(map, batch->position + stretch->end_block);
    stretch->first = stretch->end;
    if (map->next_position - batch->position >= batch->block_count) {
        stretch->end = batch->access_count;
        stretch->end_block = batch->block_count;
    }
    if (stretch->end_block < batch->block_count) {
        size_t blocks = map->next_position - batch->position - stretch->end_block;
        stretch->laps.lap = stretch->end_block == 0 ? batch->laps : stretch->laps.lap;
        stretch->end += lap_skip(&stretch->laps, map->context->code, blocks);
        stretch->end_block += blocks;
    }
    return true;
}

static uint32_t number_heap_object(struct object_map *map, struct heap_site site)
{
    uint32_t number = pair_map_number(&map->numbers, (uint64_t)OBJECT_HEAP << 32 | site.call.module,
                                      site.path == NO_VALUE ? site.call.address : site.path);
    const uint64_t row[OBJECT_WIDTH] = {
        [OBJECT_KIND] = OBJECT_HEAP,
        [OBJECT_MODULE] = NO_VALUE,
        [OBJECT_PATH] = site.path,
        [OBJECT_CALLER_MODULE] = site.call.module,
        [OBJECT_CALLER] = site.call.address,
        [OBJECT_THREAD] = NO_VALUE,
        [OBJECT_SIZE] = NO_VALUE,
    };
    if (number == map->objects.rows)
        table_add(&map->objects, row);
    return number;
}

static struct object_range find_in_heap(struct object_map *map, uint64_t address,
                                        struct address_span span)
{
    const struct heap_block *block = object_heap_find(&map->heap, map->now, address, &span);
    struct fixed_range unknown = {.kind = OBJECT_UNKNOWN, .owner = MODULE_UNKNOWN};
    uint32_t object =
        block ? number_heap_object(map, heap_sites_find(&map->sites, block->caller, block->frame))
              : number_object(map, unknown);
    return (struct object_range){span, object, false};
}

static struct object_range find_outside_stack(struct object_map *map, uint64_t address)
{
    const struct address_span *stack = &map->own_stack.span;
    struct address_span span = {.last = UINT64_MAX};
    if (stack->first <= stack->last)
        span_exclude(&span, address, stack->first, stack->last);

    size_t below = ARRAY_COUNT_AT_OR_BELOW(&map->fixed, address);
    const struct fixed_range *fixed = map->fixed.items;
    if (below > 0 && address <= fixed[below - 1].last)
        return (struct object_range){{max_u64(span.first, fixed[below - 1].first),
                                      min_u64(span.last, fixed[below - 1].last)},
                                     number_object(map, fixed[below - 1]),
                                     true};
    if (below > 0)
        span_exclude(&span, address, fixed[below - 1].first, fixed[below - 1].last);
    if (below < map->fixed.count)
        span_exclude(&span, address, fixed[below].first, fixed[below].last);
    return find_in_heap(map, address, span);
}

static bool span_holds(struct address_span span, uint64_t address)
{
    return span.first <= address && address <= span.last;
}

struct object_range object_map_find(struct object_map *map, uint64_t address)
{
    enum { GRAIN = 64 };
    if (span_holds(map->own_stack.span, address))
        return map->own_stack;
    struct recent_range *recent = &map->recent[address / GRAIN % RECENT_RANGES];
    if (recent->steps != map->steps + 1 || !span_holds(recent->range.span, address))
        *recent = (struct recent_range){find_outside_stack(map, address), map->steps + 1};
    return recent->range;
}
