#include "features/cache/simulation.h"

#define SECOND_LINE UINT32_C(0x80000000)

struct simulation *simulation_create(const struct cache_geometry *geometries, struct ledger *ledger,
                                     size_t first_metric)
{
    struct simulation *simulation = allocate(1, sizeof *simulation);
    simulation->ledger = ledger;
    simulation->first_metric = first_metric;
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        simulation->caches[i] = lru_cache_create(geometries[i]);
        simulation->kernels[i] = lru_kernel_choose(&simulation->caches[i]);
    }
    simulation->steady.line_size = geometries[CACHE_D1].line_size;
    simulation->latest_lines =
        allocate(simulation->caches[CACHE_D1].set_mask + 1, sizeof(uint64_t));
    return simulation;
}

void simulation_destroy(struct simulation *simulation)
{
    for (size_t i = 0; i < CACHE_COUNT; i++)
        lru_cache_free(&simulation->caches[i]);
    plans_free(&simulation->plans);
    free(simulation->undecided.items);
    free(simulation->fetch_misses.items);
    free(simulation->latest_lines);
    free(simulation->misses.items);
    free(simulation->last_level_touches.items);
    free(simulation->lookups.items);
    free(simulation);
}

void simulation_begin_thread(struct simulation *simulation, bool is_continued)
{
    const struct lru_cache *cache = &simulation->caches[CACHE_D1];
    simulation->is_continued = is_continued;
    for (uint64_t set = 0; set <= cache->set_mask; set++)
        simulation->latest_lines[set] = *lru_cache_set(cache, set);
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

/* Once an execution has had no miss, the rest of its lap has none, and changes nothing. */
HOT_LOOP static void run_fetches(struct simulation *simulation, const struct batch *batch)
{
    const struct lru_cache cache = simulation->caches[CACHE_I1];
    const struct block_plan *plans = simulation->plans.blocks.items;
    const struct fetch *fetches = simulation->plans.fetches.items;
    uint32_t accesses = 0;
    simulation->fetch_misses.count = 0;
    for (const struct lap *lap = batch->laps, *end = lap + batch->lap_count; lap < end; lap++) {
        struct block_plan plan = plans[lap->block];
        uint32_t done = 0;
        for (bool has_missed = true; has_missed && done < lap->count; done++) {
            has_missed = false;
            for (uint32_t i = plan.first_fetch; i < plan.first_fetch + plan.fetches; i++) {
                if (LIKELY(!misses(&cache, fetches[i].extent)))
                    continue;
                has_missed = true;
                uint32_t before = accesses + done * plan.accesses + fetches[i].accesses_before;
                ARRAY_PUSH(&simulation->fetch_misses, ((struct fetch_miss){i, before}));
            }
        }
        accesses += (uint32_t)lap->count * plan.accesses;
    }
}

/* Collects the references that go on to the last level. */
struct miss_list {
    struct first_level_miss *miss;
    uint64_t *touch;
    unsigned line_bits;
};

/* After a first-level miss, the whole reference goes to the last level. */
static inline void add_miss(struct miss_list *list, struct extent extent, uint32_t account,
                            enum request request)
{
    uint16_t lines = 1 + ((extent.first ^ extent.last) >> list->line_bits != 0);
    *list->miss++ = (struct first_level_miss){account, (uint16_t)request, lines};
    list->touch[0] = extent.first;
    list->touch[1] = extent.last;
    list->touch += lines;
}

/* Takes in the fetches and the changes of accounts up to an access. Returns the access before which
 * there is no need to do so again. */
static inline uint32_t catch_up(struct simulation *simulation, const struct batch *batch,
                                uint32_t access, struct miss_list *list)
{
    uint32_t next = UINT32_MAX;
    for (; simulation->next_fetch_miss < simulation->fetch_misses.count;
         simulation->next_fetch_miss++) {
        struct fetch_miss miss = simulation->fetch_misses.items[simulation->next_fetch_miss];
        if (miss.accesses_before > access) {
            next = miss.accesses_before;
            break;
        }
        const struct fetch *fetch = &simulation->plans.fetches.items[miss.fetch];
        add_miss(list, fetch->extent, fetch->account, REQUEST_FETCH);
    }
    for (; simulation->next_change < batch->change_count; simulation->next_change++) {
        struct account_change change = batch->changes[simulation->next_change];
        if (change.access > access)
            return (uint32_t)min_u64(next, change.access);
        simulation->plans.sites.items[change.site].account = change.account;
    }
    return next;
}

__attribute__((noinline)) static void judge_unusual_miss(struct simulation *simulation,
                                                         struct first_level_miss miss,
                                                         const uint64_t *touches,
                                                         const uint8_t *lookups)
{
    struct undecided outcome = {{NO_VALUE, NO_VALUE}, miss.account, miss.request, false};
    for (size_t i = 0; i < miss.lines; i++) {
        if (lookups[i] == LOOKUP_MISS_IN_OPEN_SET && simulation->is_continued)
            outcome.lines[i] = touches[i] >> simulation->caches[CACHE_LL].line_bits;
        else
            outcome.has_missed |= lookups[i] != LOOKUP_HIT;
    }
    if (outcome.lines[0] != NO_VALUE || outcome.lines[1] != NO_VALUE)
        ARRAY_PUSH(&simulation->undecided, outcome);
    else if (outcome.has_missed)
        simulation_charge_last_level(simulation, miss.account, miss.request);
}

HOT_LOOP static void run_last_level(struct simulation *simulation, struct miss_list list)
{
    const uint64_t *touches = simulation->last_level_touches.items;
    size_t count = (size_t)(list.touch - touches);
    uint8_t *lookups = ARRAY_RESERVE(&simulation->lookups, count);
    lru_touch_all(simulation->kernels[CACHE_LL], &simulation->caches[CACHE_LL], touches, count,
                  lookups);

    struct ledger *ledger = simulation->ledger;
    size_t first_metric = simulation->first_metric;
    unsigned doubtful = simulation->is_continued ? LOOKUP_MISS_IN_OPEN_SET : 0;
    size_t at = 0;
    for (const struct first_level_miss *miss = simulation->misses.items; miss < list.miss;
         at += miss++->lines) {
        unsigned either = lookups[at] | lookups[at + miss->lines - 1];
        bool is_doubtful = either & doubtful;
        uint64_t has_missed = !is_doubtful && either != LOOKUP_HIT;
        size_t metric = first_metric + miss->request;
        ledger_charge(ledger, miss->account, metric, 1);
        ledger_charge(ledger, miss->account, metric + REQUEST_COUNT, has_missed);
        if (UNLIKELY(is_doubtful))
            judge_unusual_miss(simulation, *miss, touches + at, lookups + at);
    }
}

/* Runs the touches that passed the filter through D1, and their misses through the last level. */
HOT_LOOP static void run_touches(struct simulation *simulation, const struct batch *batch,
                                 size_t count, bool ends_batch)
{
    uint8_t lookups[MOST_TOUCHES];
    uint16_t missed[MOST_TOUCHES];
    lru_touch_all(simulation->kernels[CACHE_D1], &simulation->caches[CACHE_D1], simulation->touches,
                  count, lookups);
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        missed[miss_count] = (uint16_t)i;
        miss_count += lookups[i] != LOOKUP_HIT;
    }

    size_t most = miss_count + simulation->fetch_misses.count - simulation->next_fetch_miss;
    struct miss_list list = {
        .miss = ARRAY_RESERVE(&simulation->misses, most),
        .touch = ARRAY_RESERVE(&simulation->last_level_touches, 2 * most),
        .line_bits = simulation->caches[CACHE_LL].line_bits,
    };
    const struct site_plan *plans = simulation->plans.sites.items;
    uint32_t previous = NO_INDEX;
    uint32_t next_event = 0;
    for (size_t i = 0; i < miss_count; i++) {
        struct touch_origin origin = simulation->origins[missed[i]];
        uint32_t access = origin.access & ~SECOND_LINE;
        if (UNLIKELY(access == previous))
            continue;
        previous = access;
        if (UNLIKELY(access >= next_event))
            next_event = catch_up(simulation, batch, access, &list);
        struct site_plan plan = plans[origin.site];
        uint64_t first =
            simulation->touches[missed[i]] - (origin.access & SECOND_LINE ? plan.reach : 0);
        add_miss(&list, (struct extent){first, saturating_add(first, plan.reach)}, plan.account,
                 plan.request);
    }
    if (ends_batch)
        catch_up(simulation, batch, UINT32_MAX, &list);
    run_last_level(simulation, list);
}

/* What the filter keeps in registers. */
struct filter {
    struct simulation *simulation;
    uint64_t *latest_lines;
    uint64_t set_mask;
    unsigned line_bits;
    uint32_t offset_mask;
    size_t count; /* of the touches that have passed */
};

static inline void offer(struct filter *filter, uint64_t address, struct touch_origin origin)
{
    uint64_t line = address >> filter->line_bits;
    uint64_t *latest = &filter->latest_lines[line & filter->set_mask];
    filter->simulation->touches[filter->count] = address;
    filter->simulation->origins[filter->count] = origin;
    filter->count += *latest != line;
    *latest = line;
}

static inline void filter_access(struct filter *filter, const struct site_plan *plan,
                                 uint64_t address, struct touch_origin origin)
{
    if (LIKELY(((uint32_t)address & filter->offset_mask) < plan->offset_limit)) {
        offer(filter, address, origin);
    } else if (plan->offset_limit > 0) {
        offer(filter, address, origin);
        origin.access |= SECOND_LINE;
        offer(filter, saturating_add(address, plan->reach), origin);
    }
}

static inline void make_room(struct filter *filter, const struct batch *batch)
{
    if (filter->count < TOUCH_GROUP)
        return;
    run_touches(filter->simulation, batch, filter->count, false);
    filter->count = 0;
}

static inline void filter_accesses(struct filter *filter, const struct batch *batch, size_t first,
                                   size_t end)
{
    const struct site_plan *plans = filter->simulation->plans.sites.items;
    const uint32_t *sites = batch->sites;
    const uint64_t *addresses = batch->addresses;
    for (size_t i = first; i < end;) {
        make_room(filter, batch);
        for (size_t stop = min_u64(end, i + TOUCH_GROUP); i < stop; i++)
            filter_access(filter, &plans[sites[i]], addresses[i],
                          (struct touch_origin){(uint32_t)i, sites[i]});
    }
}

/* If fewer touches of an iteration pass than a set has ways, no set got more lines than it holds.
 * The steady iterations after it then only hit, and are left out. */
static inline void filter_loop(struct filter *filter, const struct batch *batch, struct loop loop)
{
    struct simulation *simulation = filter->simulation;
    uint32_t first_site = batch->sites[loop.first];
    const struct site_plan *plans = simulation->plans.sites.items + first_site;
    const uint64_t *starts = batch->addresses + loop.first;
    size_t ways = simulation->caches[CACHE_D1].ways;
    uint64_t crossings = 0;
    for (uint32_t i = 0; i < loop.sites; i++)
        crossings |=
            steady_crossings(&simulation->steady, starts[i], loop.strides[i]) |
            steady_crossings(&simulation->steady, starts[i] + plans[i].reach, loop.strides[i]);

    for (uint64_t iteration = 0; iteration < loop.iterations; iteration++) {
        make_room(filter, batch);
        size_t count_before = filter->count;
        uint32_t access = loop.first + (uint32_t)iteration * loop.sites;
        for (uint32_t i = 0; i < loop.sites; i++)
            filter_access(filter, &plans[i], starts[i] + iteration * loop.strides[i],
                          (struct touch_origin){access + i, first_site + i});
        if (filter->count - count_before < ways)
            iteration += steady_after(crossings, iteration);
    }
}

HOT_LOOP void simulation_run(struct simulation *simulation, const struct batch *batch)
{
    run_fetches(simulation, batch);
    simulation->next_fetch_miss = simulation->next_change = 0;
    const struct lru_cache *cache = &simulation->caches[CACHE_D1];
    struct filter filter = {
        .simulation = simulation,
        .latest_lines = simulation->latest_lines,
        .set_mask = cache->set_mask,
        .line_bits = cache->line_bits,
        .offset_mask = (UINT32_C(1) << cache->line_bits) - 1,
    };
    for (struct passage passage = {0}; batch_next_passage(batch, batch->access_count, &passage);) {
        if (passage.loop)
            filter_loop(&filter, batch, *passage.loop);
        else
            filter_accesses(&filter, batch, passage.first, passage.end);
    }
    run_touches(simulation, batch, filter.count, true);
}
