/* Cache misses per thread, by cachegrind's rules.
 *
 * A slice that starts inside a thread gets the exact state of both first-level caches beforehand,
 * from the end of the slices before it. Its last level starts empty. A miss in a set that is not
 * yet full may then be a hit after all; those few are set aside and settled afterwards. */
#include "features/cache/lru_cache.h"

#include <inttypes.h>

#include "scan/analysis.h"

/* In the order of their metrics, first level and then last. */
enum request { REQUEST_FETCH, REQUEST_READ, REQUEST_WRITE, REQUEST_COUNT };

static const struct metric_spec metrics[] = {
    {.name = "i1_misses"},
    {.name = "d1_read_misses"},
    {.name = "d1_write_misses"},
    {.name = "ll_instr_misses"},
    {.name = "ll_read_misses"},
    {.name = "ll_write_misses"},
    {"d1_misses", "d1_read_misses + d1_write_misses", .role = ROLE_MISSES},
    {"ll_misses", "ll_instr_misses + ll_read_misses + ll_write_misses", .role = ROLE_MISSES},
    {"i1_miss_ratio", .formula = "i1_misses / instructions"},
    {"d1_miss_ratio", .formula = "(d1_read_misses + d1_write_misses) / (loads + stores)"},
    {"ll_miss_ratio", .formula = "(ll_read_misses + ll_write_misses) / (loads + stores)"},
    {0},
};

/* The bytes that a reference presents to a cache: one line or two. */
struct extent {
    uint64_t first;
    uint64_t last;
};

/* A fetch that can miss: it reaches a line that the fetch before it in the block did not. */
struct fetch {
    struct extent extent;
    uint32_t account;
    uint32_t accesses_before; /* in its block */
};

struct block_plan {
    uint32_t first_fetch;
    uint16_t fetches;
    uint16_t accesses;
};

struct fetch_miss {
    const struct fetch *fetch;
    size_t accesses_before; /* in the batch */
};

struct undecided {
    uint64_t lines[2]; /* NO_VALUE for a line whose outcome is known */
    uint32_t account;
    enum request request;
    bool has_missed;
};

struct simulation {
    const struct scan_context *context;
    const struct cache_geometry *geometries;
    size_t first_metric;
    uint64_t longest_reference;
    struct lru_cache caches[CACHE_COUNT];
    struct lru_cache starts[CACHE_LL]; /* of the first levels, for a continued thread */
    size_t filled[CACHE_LL];           /* ways, while looking back */
    bool is_continued;

    struct block_plan *plans;
    ARRAY(struct fetch) fetches;
    uint32_t *offset_limits; /* by site: below this offset, an access lies in one D1 line */
    bool *is_block_seen;     /* while looking back */
    ARRAY(struct fetch_miss) fetch_misses;
    ARRAY(struct undecided) undecided;
};

static void *create(const struct scan_context *context, const void *settings)
{
    struct simulation *simulation = allocate(1, sizeof *simulation);
    simulation->context = context;
    simulation->geometries = settings;
    simulation->first_metric = ledger_metric(context->ledger, metrics[0].name);
    simulation->longest_reference = NO_VALUE;
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        struct cache_geometry geometry = simulation->geometries[i];
        simulation->longest_reference = min_u64(simulation->longest_reference, geometry.line_size);
        simulation->caches[i] = lru_cache_create(geometry);
        if (i < CACHE_LL)
            simulation->starts[i] = lru_cache_create(geometry);
    }
    return simulation;
}

static void destroy(void *state)
{
    struct simulation *simulation = state;
    for (size_t i = 0; i < CACHE_COUNT; i++)
        free(simulation->caches[i].lines);
    for (size_t i = 0; i < CACHE_LL; i++)
        free(simulation->starts[i].lines);
    free(simulation->plans);
    free(simulation->fetches.items);
    free(simulation->offset_limits);
    free(simulation->is_block_seen);
    free(simulation->fetch_misses.items);
    free(simulation->undecided.items);
    free(simulation);
}

static struct extent extent_of(const struct simulation *simulation, uint64_t address, uint64_t size)
{
    return (struct extent){address,
                           last_byte(address, min_u64(size, simulation->longest_reference))};
}

static struct block_plan plan_block(struct simulation *simulation, const struct block *block)
{
    const struct instruction *instructions =
        simulation->context->code->instructions.items + block->first_instruction;
    unsigned line_bits = simulation->caches[CACHE_I1].line_bits;
    struct block_plan plan = {.first_fetch = (uint32_t)simulation->fetches.count};
    uint64_t address = block->address;
    uint64_t current_line = NO_VALUE;
    for (uint32_t i = 0; i < block->instructions; i++) {
        struct fetch fetch = {extent_of(simulation, address, instructions[i].length),
                              instructions[i].account, plan.accesses};
        bool stays = fetch.extent.first >> line_bits == current_line &&
                     fetch.extent.last >> line_bits == current_line;
        if (instructions[i].fetch == FETCH_NORMAL && !stays) {
            ARRAY_PUSH(&simulation->fetches, fetch);
            plan.fetches++;
            current_line = fetch.extent.last >> line_bits;
        }
        address += instructions[i].length;
        plan.accesses += instructions[i].sites;
    }
    return plan;
}

static void begin_process(void *state)
{
    struct simulation *simulation = state;
    const struct code *code = simulation->context->code;
    simulation->fetches.count = 0;
    simulation->plans =
        reallocate(simulation->plans, code->blocks.count, sizeof(struct block_plan));
    for (size_t i = 0; i < code->blocks.count; i++)
        simulation->plans[i] = plan_block(simulation, &code->blocks.items[i]);

    uint64_t line_size = simulation->geometries[CACHE_D1].line_size;
    simulation->offset_limits =
        reallocate(simulation->offset_limits, code->sites.count, sizeof(uint32_t));
    for (size_t i = 0; i < code->sites.count; i++) {
        const struct site *site = &code->sites.items[i];
        uint64_t last = extent_of(simulation, 0, site->size).last;
        simulation->offset_limits[i] =
            site->kind < ACCESS_PREFETCH ? (uint32_t)(line_size - last) : 0;
    }
}

static bool is_full(const struct simulation *simulation, enum cache_name name)
{
    return simulation->filled[name] == lru_cache_capacity(&simulation->caches[name]);
}

static void add_older(struct simulation *simulation, enum cache_name name, struct extent extent)
{
    struct lru_cache *cache = &simulation->caches[name];
    simulation->filled[name] += lru_cache_add_older(cache, extent.last >> cache->line_bits);
    simulation->filled[name] += lru_cache_add_older(cache, extent.first >> cache->line_bits);
}

static enum look_back look_back(void *state, const struct batch *batch)
{
    struct simulation *simulation = state;
    const struct code *code = simulation->context->code;
    if (!simulation->is_block_seen)
        simulation->is_block_seen = allocate(code->blocks.count, sizeof(bool));
    for (size_t i = batch->block_count; i-- > 0;) {
        if (simulation->is_block_seen[batch->blocks[i]])
            continue;
        simulation->is_block_seen[batch->blocks[i]] = true;
        struct block_plan plan = simulation->plans[batch->blocks[i]];
        for (uint32_t f = plan.fetches; f-- > 0;)
            add_older(simulation, CACHE_I1, simulation->fetches.items[plan.first_fetch + f].extent);
    }
    for (size_t i = batch->access_count; i-- > 0 && !is_full(simulation, CACHE_D1);) {
        const struct site *site = &code->sites.items[batch->sites[i]];
        if (site->kind < ACCESS_PREFETCH)
            add_older(simulation, CACHE_D1, extent_of(simulation, batch->addresses[i], site->size));
    }
    if (!is_full(simulation, CACHE_D1))
        return LOOK_BACK_AT_ACCESSES;
    return is_full(simulation, CACHE_I1) ? LOOK_BACK_DONE : LOOK_BACK_AT_BLOCKS;
}

/* Takes the state of the previous slice's end into `older`, and hands on that of this one's. */
static void relay(const struct scan_context *context, struct lru_cache *own,
                  struct lru_cache *older)
{
    if (context->previous_rank != NO_INDEX)
        lru_cache_receive(older, context->team, context->previous_rank);
    if (context->next_rank == NO_INDEX)
        return;
    if (slice_only_continues(context))
        lru_cache_extend(own, older);
    lru_cache_send(own, context->team, context->next_rank);
}

static void warm_up(void *state)
{
    struct simulation *simulation = state;
    for (size_t i = 0; i < CACHE_LL; i++)
        relay(simulation->context, &simulation->caches[i], &simulation->starts[i]);
}

static void begin_thread(void *state)
{
    struct simulation *simulation = state;
    simulation->is_continued = thread_is_continued(simulation->context);
    for (size_t i = 0; i < CACHE_COUNT; i++)
        lru_cache_clear(&simulation->caches[i]);
    for (size_t i = 0; simulation->is_continued && i < CACHE_LL; i++)
        lru_cache_extend(&simulation->caches[i], &simulation->starts[i]);
}

/* Both lines are always touched, the lower first; it is one miss if either misses. */
static inline bool misses(const struct lru_cache *cache, struct extent extent)
{
    uint64_t first = extent.first >> cache->line_bits;
    uint64_t last = extent.last >> cache->line_bits;
    bool missed = lru_cache_touch(cache, first) != LOOKUP_HIT;
    if (UNLIKELY(last != first))
        missed |= lru_cache_touch(cache, last) != LOOKUP_HIT;
    return missed;
}

static void charge_last_level(const struct simulation *simulation, uint32_t account,
                              enum request request)
{
    ledger_charge(simulation->context->ledger, account,
                  simulation->first_metric + REQUEST_COUNT + request, 1);
}

/* After a first-level miss, the whole reference goes to the last level. */
static void miss_first_level(struct simulation *simulation, struct extent extent, uint32_t account,
                             enum request request)
{
    ledger_charge(simulation->context->ledger, account, simulation->first_metric + request, 1);
    const struct lru_cache *cache = &simulation->caches[CACHE_LL];
    uint64_t first = extent.first >> cache->line_bits;
    struct undecided outcome = {{NO_VALUE, NO_VALUE}, account, request, false};
    for (uint64_t line = first; line <= extent.last >> cache->line_bits; line++) {
        enum lookup lookup = lru_cache_touch(cache, line);
        if (lookup == LOOKUP_MISS_IN_OPEN_SET && simulation->is_continued)
            outcome.lines[line - first] = line;
        else
            outcome.has_missed |= lookup != LOOKUP_HIT;
    }
    if (UNLIKELY(outcome.lines[0] != NO_VALUE || outcome.lines[1] != NO_VALUE))
        ARRAY_PUSH(&simulation->undecided, outcome);
    else if (outcome.has_missed)
        charge_last_level(simulation, account, request);
}

/* I1 does not depend on the data, so a batch's fetches run in a loop of their own. */
HOT_LOOP static void run_fetches(struct simulation *simulation, const struct batch *batch)
{
    const struct lru_cache cache = simulation->caches[CACHE_I1];
    const struct block_plan *plans = simulation->plans;
    const struct fetch *fetches = simulation->fetches.items;
    size_t accesses = 0;
    simulation->fetch_misses.count = 0;
    for (size_t i = 0; i < batch->block_count; i++) {
        struct block_plan plan = plans[batch->blocks[i]];
        const struct fetch *fetch = fetches + plan.first_fetch;
        for (const struct fetch *end = fetch + plan.fetches; fetch < end; fetch++)
            if (UNLIKELY(misses(&cache, fetch->extent)))
                ARRAY_PUSH(&simulation->fetch_misses,
                           ((struct fetch_miss){fetch, accesses + fetch->accesses_before}));
        accesses += plan.accesses;
    }
}

/* For an access that is known to have missed D1, or that has yet to be tried there. */
static void finish_access(struct simulation *simulation, const struct batch *batch, size_t index,
                          bool has_missed)
{
    const struct site *site = &simulation->context->code->sites.items[batch->sites[index]];
    struct extent extent = extent_of(simulation, batch->addresses[index], site->size);
    if (has_missed ||
        (site->kind < ACCESS_PREFETCH && misses(&simulation->caches[CACHE_D1], extent)))
        miss_first_level(simulation, extent,
                         batch->accounts ? batch->accounts[index] : site->account,
                         site->kind == ACCESS_STORE ? REQUEST_WRITE : REQUEST_READ);
}

HOT_LOOP static void run_accesses(struct simulation *simulation, const struct batch *batch,
                                  size_t first, size_t end)
{
    const struct lru_cache cache = simulation->caches[CACHE_D1];
    const uint32_t *offset_limits = simulation->offset_limits;
    const uint32_t *sites = batch->sites;
    const uint64_t *addresses = batch->addresses;
    uint32_t offset_mask = (UINT32_C(1) << cache.line_bits) - 1;
    for (size_t i = first; i < end; i++) {
        uint64_t address = addresses[i];
        if (UNLIKELY(((uint32_t)address & offset_mask) >= offset_limits[sites[i]]))
            finish_access(simulation, batch, i, false);
        else if (lru_cache_touch(&cache, address >> cache.line_bits) != LOOKUP_HIT)
            finish_access(simulation, batch, i, true);
    }
}

static void feed(void *state, struct batch *batch)
{
    struct simulation *simulation = state;
    run_fetches(simulation, batch);
    size_t done = 0;
    for (size_t i = 0; i < simulation->fetch_misses.count; i++) {
        struct fetch_miss miss = simulation->fetch_misses.items[i];
        run_accesses(simulation, batch, done, miss.accesses_before);
        done = miss.accesses_before;
        miss_first_level(simulation, miss.fetch->extent, miss.fetch->account, REQUEST_FETCH);
    }
    run_accesses(simulation, batch, done, batch->access_count);
}

/* Hits among the slice's own lines never change which older lines survive below them. So
 * replaying just the undecided lines on the previous slice's last level decides them exactly. */
static bool settle(void *state)
{
    struct simulation *simulation = state;
    const struct scan_context *context = simulation->context;
    struct lru_cache older = lru_cache_create(simulation->geometries[CACHE_LL]);
    relay(context, &simulation->caches[CACHE_LL], &older);
    if (simulation->undecided.count > 0)
        ledger_select_thread(context->ledger, context->first_thread);
    for (size_t i = 0; i < simulation->undecided.count; i++) {
        struct undecided outcome = simulation->undecided.items[i];
        for (size_t line = 0; line < COUNT_OF(outcome.lines); line++)
            if (outcome.lines[line] != NO_VALUE)
                outcome.has_missed |= lru_cache_touch(&older, outcome.lines[line]) != LOOKUP_HIT;
        if (outcome.has_missed)
            charge_last_level(simulation, outcome.account, outcome.request);
    }
    free(older.lines);
    return false;
}

static void publish(void *state, struct publisher *publisher)
{
    static const char *const names[CACHE_COUNT] = {"I1", "D1", "LL"};
    const struct simulation *simulation = state;
    char *model = text_copy("Cache model, as in cachegrind (LRU, no prefetching):");
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        struct cache_geometry geometry = simulation->geometries[i];
        text_append(&model, " %s %s, %" PRIu64 "-way, %" PRIu64 " B lines%c", names[i],
                    format_size(geometry.size).text, geometry.ways, geometry.line_size,
                    i + 1 < CACHE_COUNT ? ';' : '.');
    }
    publish_note(publisher,
                 "%s Each thread has its own caches: threads do not share the last level.", model);
    free(model);
}

static const struct analysis analysis = {
    .is_default = true,
    .needs_every_reference = true,
    .create = create,
    .look_back = look_back,
    .warm_up = warm_up,
    .scan = {.begin_process = begin_process, .begin_thread = begin_thread, .feed = feed},
    .settle = settle,
    .publish = publish,
    .destroy = destroy,
};

const struct feature cache_feature = {
    .name = "cache",
    .options = cache_options,
    .settings_size = CACHE_COUNT * sizeof(struct cache_geometry),
    .metrics = metrics,
    .analysis = &analysis,
};
