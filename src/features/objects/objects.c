/* Charges each data access to the variable, allocation site or stack that holds its first byte. */
#include "decode/sweep.h"
#include "features/objects/object_map.h"
#include "features/objects/totals.h"
#include "tables/profile.h"

#include <string.h>

/* Most sites stay within one object for long, so each remembers its last. */
struct site_memory {
    uint64_t first;
    uint64_t span;        /* last - first */
    uint64_t valid_until; /* a number of the map's steps, plus 1; 0 if it remembers nothing */
    uint64_t count;       /* not yet charged */
    uint32_t object;
    uint32_t account;
};

struct objects {
    const struct scan_context *context;
    struct object_map map;
    ARRAY(struct site_memory) memories; /* by site */
    uint32_t first_thread;              /* of the process, among those that are analyzed */

    ARRAY(struct account_change) changes; /* in the latest batch */
};

static void *create(const struct scan_context *context, const void *settings)
{
    (void)settings;
    struct objects *objects = allocate(1, sizeof *objects);
    objects->context = context;
    objects->map = object_map_create(context);

    return objects;
}

static void destroy(void *state)
{
    struct objects *objects = state;
    object_map_free(&objects->map);

    free(objects->memories.items);
    free(objects->changes.items);
    free(objects);
}

static void begin_process(void *state)
{
    struct objects *objects = state;
    object_map_begin_process(&objects->map);
    const struct catalog *catalog = objects->context->catalog;
    objects->first_thread = catalog->processes.items[objects->context->process].first_thread;
    while (catalog->threads.items[objects->first_thread].is_left_out ||
           catalog->threads.items[objects->first_thread].amounts.chunks == 0)
        objects->first_thread++;
    objects->memories.count = 0;
}

static void begin_thread(void *state)
{
    struct objects *objects = state;
    const struct scan_context *context = objects->context;
    object_map_begin_thread(&objects->map);
    /* Several ranks may see a process, but only one sees its start. */
    if (context->thread == objects->first_thread && !thread_is_continued(context))
        heap_sites_count(&objects->map.sites);
}

static void forget(struct objects *objects, uint32_t site)
{
    struct site_memory *memory = &objects->memories.items[site];
    if (memory->count > 0)
        site_charge(&objects->context->code->sites.items[site], memory->account, memory->count,
                    objects->context->ledger);
    *memory = (struct site_memory){0};
}

static void look_up(struct objects *objects, uint32_t site, uint64_t address, size_t access)
{
    struct object_range range = object_map_find(&objects->map, address);
    struct site_memory *memory = &objects->memories.items[site];
    if (memory->valid_until == 0 || memory->object != range.object) {
        const struct scan_context *context = objects->context;
        forget(objects, site);
        memory->object = range.object;
        memory->account = ledger_object_account(
            context->ledger, context->code->sites.items[site].account, range.object);
        ARRAY_PUSH(&objects->changes,
                   ((struct account_change){(uint32_t)access, site, memory->account}));
    }
    memory->first = range.span.first;
    memory->span = range.span.last - range.span.first;
    memory->valid_until = range.is_fixed ? NO_VALUE : objects->map.steps + 1;
}

static inline bool remembers(const struct site_memory *memory, uint64_t address, uint64_t steps)
{
    return address - memory->first <= memory->span && memory->valid_until > steps;
}

static void follow_accesses(struct objects *objects, const struct batch *batch, size_t first,
                            size_t end)
{
    struct site_memory *memories = objects->memories.items;
    const uint32_t *sites = batch->sites;
    const uint64_t *addresses = batch->addresses;
    uint64_t steps = objects->map.steps;
    for (size_t i = first; i < end; i++) {
        if (UNLIKELY(!remembers(&memories[sites[i]], addresses[i], steps)))
            look_up(objects, sites[i], addresses[i], i);
        memories[sites[i]].count++;
    }
}

/* Of `most` iterations, how many keep a site in the object that it is in now. */
static uint64_t iterations_within(const struct site_memory *memory, uint64_t address,
                                  uint64_t stride, uint64_t most)
{
    uint64_t length = stride_length(stride);
    uint64_t below = address - memory->first;
    uint64_t room = length == stride ? memory->span - below : below;
    return (wide_uint)length * (most - 1) <= room ? most : room / length + 1;
}

static void follow_loop(struct objects *objects, const struct batch *batch, const struct loop *loop,
                        size_t first, size_t end)
{
    struct site_memory *memories = objects->memories.items + batch->sites[loop->first];
    uint64_t iteration = (first - loop->first) / loop->sites;
    for (uint64_t left = (end - first) / loop->sites; left > 0;) {
        uint64_t count = left;
        for (uint32_t i = 0; i < loop->sites; i++) {
            uint64_t address = batch->addresses[loop->first + i] + iteration * loop->strides[i];
            if (UNLIKELY(!remembers(&memories[i], address, objects->map.steps)))
                look_up(objects, batch->sites[loop->first + i], address,
                        loop->first + iteration * loop->sites + i);
            count = iterations_within(&memories[i], address, loop->strides[i], count);
        }
        for (uint32_t i = 0; i < loop->sites; i++)
            memories[i].count += count;
        iteration += count;
        left -= count;
    }
}

static void feed(void *state, struct batch *batch)
{
    struct objects *objects = state;
    while (objects->memories.count < objects->context->code->sites.count)
        ARRAY_PUSH(&objects->memories, (struct site_memory){0});
    objects->changes.count = 0;
    struct passage passage = {0};
    for (struct stretch stretch = {0}; object_map_next_stretch(&objects->map, batch, &stretch);) {
        while (batch_next_passage(batch, stretch.end, &passage)) {
            if (passage.loop)
                follow_loop(objects, batch, passage.loop, passage.first, passage.end);
            else
                follow_accesses(objects, batch, passage.first, passage.end);
        }
    }
    batch->changes = objects->changes.items;
    batch->change_count = objects->changes.count;
}

static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    struct objects *objects = state;
    for (size_t i = 0; i < blocks; i++) {
        const struct block *block = &objects->context->code->blocks.items[counts[i].block];
        for (uint32_t site = 0; site < block->sites; site++)
            forget(objects, block->first_site + site);
    }
}

/* Makes room for the reduction. */
static const struct revisit *settle(void *state)
{
    struct objects *objects = state;
    free(objects->memories.items);
    objects->memories.items = NULL;
    object_heap_free(&objects->map.heap);
    return NULL;
}

static uint64_t memory_held(const void *state)
{
    return object_heap_bytes(&((const struct objects *)state)->map.heap);
}

static void publish(void *state, struct publisher *publisher)
{
    enum { KEYS = OBJECT_WIDTH + CHARGE_KEYS };
    struct objects *objects = state;
    const struct ledger *ledger = objects->context->ledger;
    const struct table *local = &ledger->object_charges.table;
    struct table sites = ledger_metric_table(ledger, &object_tables[OBJECT_CHARGES]);
    for (size_t i = 0; i < local->rows; i++) {
        const uint64_t *charges = table_row(local, i);
        uint64_t *row = table_add(&sites, NULL);
        memcpy(row, table_row(&objects->map.objects, charges[0]), OBJECT_WIDTH * sizeof *row);
        memcpy(row + OBJECT_WIDTH, charges + 1, (local->width - 1) * sizeof *row);
    }
    table_reduce(publisher->team, &sites, KEYS, KEYS);
    publish_table(publisher, &sites, order_by_keys(KEYS), NO_VALUE);

    if (heap_sites_publish(&objects->map.sites, publisher) == 0 &&
        objects->context->catalog->has_traces &&
        !catalog_find_flagged(objects->context->catalog, PROCESS_HAS_HEAP))
        publish_note(publisher, "The trace has no heap events, so heap data counts as unknown; "
                                "use the tracer hpcmem, or give drmemtrace -record_heap.");
}

static const struct analysis analysis = {
    .is_default_if_recorded = true,
    .takes_samples = true,
    .needs_order = true,
    .needs_objects = true,
    .charges_objects = true,
    .memory_remedy = "objects keeps each live heap block, at about 100 bytes, so allow more "
                     "memory, or leave objects out of -a",
    .memory_held = memory_held,
    .create = create,
    .scan = {begin_process, begin_thread, feed, end_thread},
    .settle = settle,
    .publish = publish,
    .destroy = destroy,
};

const struct feature objects_feature = {
    .name = "objects",
    .tables = object_tables,
    .analysis = &analysis,
    .conclude = result_add_objects,
};
