#include "features/advice/walks.h"

#include "features/advice/strides.h"

#include <string.h>

enum {
    LEAST_ACCESSES = 4,      /* of a site in a thread, before it is followed */
    MOST_RUNS = 1 << 16,     /* that are looked at; later ones only add to the count and range */
    SCATTERED_ACCESSES = 64, /* that are looked at in each chunk */
};

struct walker {
    uint32_t site;
    uint64_t runs;
    uint64_t accesses;
    uint64_t low;
    uint64_t high;
    struct strides strides;
};

struct walks {
    const struct scan_context *context;
    /* Of the current thread. By site: its accesses, or LEAST_ACCESSES plus its walker's index. */
    struct u32_array progress;
    struct u32_array seen_sites;
    ARRAY(struct walker) walkers;
    struct table table;
    struct pair_map row_numbers;
};

static void *create(const struct scan_context *context, const void *settings)
{
    (void)settings;
    struct walks *walks = allocate(1, sizeof *walks);
    walks->context = context;
    walks->table = table_from(&advice_tables[ADVICE_WALKS]);
    return walks;
}

static void destroy(void *state)
{
    struct walks *walks = state;
    free(walks->progress.items);
    free(walks->seen_sites.items);
    free(walks->walkers.items);
    table_free(&walks->table);
    pair_map_free(&walks->row_numbers);
    free(walks);
}

/* Counts the accesses. Returns NULL while the site has had too few. */
static inline struct walker *walker_of(struct walks *walks, uint32_t site, uint32_t accesses)
{
    uint32_t *progress = &walks->progress.items[site];
    if (*progress < LEAST_ACCESSES) {
        if (*progress == 0)
            ARRAY_PUSH(&walks->seen_sites, site);
        *progress += accesses;
        if (*progress < LEAST_ACCESSES)
            return NULL;
        *progress = LEAST_ACCESSES + (uint32_t)walks->walkers.count;
        ARRAY_PUSH(&walks->walkers, ((struct walker){.site = site, .low = UINT64_MAX}));
    }
    struct walker *walker = &walks->walkers.items[*progress - LEAST_ACCESSES];
    walker->accesses += accesses;
    return walker;
}

static inline void widen(struct walker *walker, uint64_t one_end, uint64_t other_end)
{
    walker->low = min_u64(walker->low, min_u64(one_end, other_end));
    walker->high = max_u64(walker->high, max_u64(one_end, other_end));
}

static void feed(void *state, struct batch *batch)
{
    struct walks *walks = state;
    while (walks->progress.count < walks->context->code->sites.count)
        ARRAY_PUSH(&walks->progress, 0);
    for (const struct run *run = batch->runs; run < batch->runs + batch->run_count; run++) {
        struct walker *walker = run->count > 0 ? walker_of(walks, run->site, run->count) : NULL;
        if (!walker)
            continue;
        widen(walker, run->start, run->start + run->stride * (run->count - 1));
        if (walker->runs++ < MOST_RUNS)
            strides_add(&walker->strides, run->start, run->stride, run->count);
    }
    for (size_t i = 0; i < batch->scatter_count; i++) {
        const struct scatter *scatter = &batch->scatters[i];
        struct walker *walker = walker_of(walks, scatter->site, scatter->count);
        for (size_t k = 0; walker && k < min_u64(scatter->count, SCATTERED_ACCESSES); k++) {
            uint64_t address = scatter->base + scatter->offsets[k];
            widen(walker, address, address);
            if (walker->runs++ < MOST_RUNS)
                strides_add(&walker->strides, address, 0, 1);
        }
    }
}

/* The result must not depend on the order in which rows come. */
static void join_rows(uint64_t *known, const uint64_t *row)
{
    if (row[WALK_PROCESS] < known[WALK_PROCESS])
        memcpy(known, row, WALK_WIDTH * sizeof *row);
    if (row[WALK_PROCESS] > known[WALK_PROCESS])
        return;
    known[WALK_FIRST_THREAD] = min_u64(known[WALK_FIRST_THREAD], row[WALK_FIRST_THREAD]);
    known[WALK_LAST_THREAD] = max_u64(known[WALK_LAST_THREAD], row[WALK_LAST_THREAD]);
    known[WALK_LOW] = min_u64(known[WALK_LOW], row[WALK_LOW]);
    known[WALK_HIGH] = max_u64(known[WALK_HIGH], row[WALK_HIGH]);
    size_t rest = WALK_WIDTH - WALK_ACCESSES;
    if (compare_rows(order_by_keys(rest), known + WALK_ACCESSES, row + WALK_ACCESSES) < 0)
        memcpy(known + WALK_ACCESSES, row + WALK_ACCESSES, rest * sizeof *row);
}

static void add_row(struct walks *walks, const uint64_t *row)
{
    uint32_t number = pair_map_number(&walks->row_numbers, row[WALK_MODULE], row[WALK_ADDRESS]);
    if (number == walks->table.rows)
        table_add(&walks->table, row);
    else
        join_rows(table_row(&walks->table, number), row);
}

static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    (void)counts;
    (void)blocks;
    struct walks *walks = state;
    const struct scan_context *context = walks->context;
    FOR_EACH (const struct walker, walker, &walks->walkers) {
        const struct site *site = &context->code->sites.items[walker->site];
        struct location location = ledger_location(context->ledger, site->account);
        uint64_t row[WALK_WIDTH] = {location.module, location.address, context->process,
                                    context->thread, context->thread,  walker->low,
                                    walker->high,    walker->accesses, site->size};
        strides_write(&walker->strides, row);
        add_row(walks, row);
    }
    walks->walkers.count = 0;
    FOR_EACH (const uint32_t, site, &walks->seen_sites)
        walks->progress.items[*site] = 0;
    walks->seen_sites.count = 0;
}

static void publish(void *state, struct publisher *publisher)
{
    struct walks *walks = state;
    struct table owned = walks->table;
    table_reduce(publisher->team, &owned, WALK_PROCESS, WALK_WIDTH);
    walks->table = table_from(&advice_tables[ADVICE_WALKS]);
    pair_map_free(&walks->row_numbers);
    FOR_ROWS (const uint64_t, row, &owned)
        add_row(walks, row);
    table_free(&owned);
    publish_table(publisher, &walks->table, order_by_keys(WALK_PROCESS), NO_VALUE);
}

const struct analysis walks_analysis = {
    .is_default_if_recorded = true,
    .needs_every_reference = true,
    .needs_machine = true,
    .builds_on = "objects cache sharing contexts",
    .create = create,
    .scan = {.feed = feed, .end_thread = end_thread},
    .publish = publish,
    .destroy = destroy,
};
