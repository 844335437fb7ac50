#include "features/cache/simulation.h"

struct simulation *simulation_create(const struct cache_geometry *geometries, struct ledger *ledger,
                                     size_t first_metric)
{
    struct simulation *simulation = allocate(1, sizeof *simulation);
    simulation->ledger = ledger;
    simulation->first_metric = first_metric;
    for (size_t i = 0; i < CACHE_LL; i++)
        first_level_open(&simulation->first_levels[i], geometries[i]);
    simulation->last_level = lru_cache_create(geometries[CACHE_LL]);
    simulation->last_level_kernel = lru_kernel_choose(&simulation->last_level);
    return simulation;
}

void simulation_destroy(struct simulation *simulation)
{
    for (size_t i = 0; i < CACHE_LL; i++)
        first_level_close(&simulation->first_levels[i]);
    lru_cache_free(&simulation->last_level);
    plans_free(&simulation->plans);
    free(simulation->undecided.items);
    free(simulation->fetch_misses.items);
    free(simulation->misses.items);
    free(simulation->last_level_touches.items);
    free(simulation->lookups.items);
    free(simulation);
}

void simulation_begin_thread(struct simulation *simulation, bool is_continued)
{
    simulation->is_continued = is_continued;
    for (size_t i = 0; i < CACHE_LL; i++)
        first_level_refresh(&simulation->first_levels[i]);
}

/* A reference in two lines touches both, the lower first. It is one miss if either misses. */
static void list_fetch_misses(struct simulation *simulation, size_t touches)
{
    struct first_level *level = &simulation->first_levels[CACHE_I1];
    size_t count = first_level_run(level, touches);
    for (size_t i = 0; i < count; i++) {
        struct touch_origin origin = level->origins[level->missed[i]];
        bool is_counted = i > 0 && level->missed[i - 1] + 1 == level->missed[i] &&
                          level->origins[level->missed[i - 1]].source + 1 == origin.source &&
                          simulation->plans.lines.items[origin.source].follows_first;
        if (!is_counted)
            ARRAY_PUSH(&simulation->fetch_misses, origin);
    }
}

/* Most blocks have one line or two, and a branch on which would often be foreseen wrongly. */
static inline void filter_fetches(struct filter *filter, const struct plans *plans,
                                  const struct block_plan *plan, uint32_t access)
{
    filter_offer(filter, plan->leading[0], (struct touch_origin){access, plan->first_line});
    filter_offer(filter, plan->leading[1], (struct touch_origin){access, plan->first_line + 1});
    for (uint32_t i = plan->first_line + 2; UNLIKELY(i < plan->first_line + plan->lines); i++)
        filter_offer(filter, fetched_address(&plans->lines.items[i]),
                     (struct touch_origin){access, i});
}

HOT_LOOP static void run_fetches(struct simulation *simulation, const struct batch *batch)
{
    const struct plans plans = simulation->plans;
    struct filter filter = filter_of(&simulation->first_levels[CACHE_I1]);
    uint32_t access = 0;
    simulation->fetch_misses.count = 0;
    if (plans.lines.count == 0)
        return;
    for (const struct lap *lap = batch->laps, *end = lap + batch->lap_count; lap < end; lap++) {
        const struct block_plan *plan = &plans.blocks.items[lap->block];
        for (uint32_t done = 0; LIKELY(plan->lines > 0);) {
            if (UNLIKELY(filter.count >= TOUCH_GROUP)) {
                list_fetch_misses(simulation, filter.count);
                filter.count = 0;
            }
            size_t count_before = filter.count;
            filter_fetches(&filter, &plans, plan, access + done * plan->accesses);
            if (LIKELY(filter_has_settled(&filter, count_before)) || ++done == lap->count)
                break;
        }
        access += (uint32_t)lap->count * plan->accesses;
    }
    list_fetch_misses(simulation, filter.count);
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
        struct touch_origin miss = simulation->fetch_misses.items[simulation->next_fetch_miss];
        const struct fetched_line *line = &simulation->plans.lines.items[miss.source];
        if (miss.access + line->accesses_before > access) {
            next = miss.access + line->accesses_before;
            break;
        }
        add_miss(list, line->fetch, line->account, REQUEST_FETCH);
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
            outcome.lines[i] = touches[i] >> simulation->last_level.line_bits;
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
    lru_touch_all(simulation->last_level_kernel, &simulation->last_level, touches, count, lookups);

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
    struct first_level *level = &simulation->first_levels[CACHE_D1];
    size_t miss_count = first_level_run(level, count);
    size_t most = miss_count + simulation->fetch_misses.count - simulation->next_fetch_miss;
    struct miss_list list = {
        .miss = ARRAY_RESERVE(&simulation->misses, most),
        .touch = ARRAY_RESERVE(&simulation->last_level_touches, 2 * most),
        .line_bits = simulation->last_level.line_bits,
    };
    const struct site_plan *plans = simulation->plans.sites.items;
    uint32_t previous = NO_INDEX;
    uint32_t next_event = 0;
    for (size_t i = 0; i < miss_count; i++) {
        struct touch_origin origin = level->origins[level->missed[i]];
        uint32_t access = origin.access & ~SECOND_LINE;
        if (UNLIKELY(access == previous))
            continue;
        previous = access;
        if (UNLIKELY(access >= next_event))
            next_event = catch_up(simulation, batch, access, &list);
        struct site_plan plan = plans[origin.source];
        uint64_t first =
            level->touches[level->missed[i]] - (origin.access & SECOND_LINE ? plan.reach : 0);
        add_miss(&list, (struct extent){first, saturating_add(first, plan.reach)}, plan.account,
                 plan.request);
    }
    if (ends_batch)
        catch_up(simulation, batch, UINT32_MAX, &list);
    run_last_level(simulation, list);
}

static inline void filter_access(struct filter *filter, const struct site_plan *plan,
                                 uint64_t address, struct touch_origin origin)
{
    filter_offer(filter, address, origin);
    if (UNLIKELY((address ^ (address + plan->reach)) >> filter->line_bits)) {
        origin.access |= SECOND_LINE;
        filter_offer(filter, saturating_add(address, plan->reach), origin);
    }
}

static inline void make_room(struct simulation *simulation, struct filter *filter,
                             const struct batch *batch)
{
    if (LIKELY(filter->count < TOUCH_GROUP))
        return;
    run_touches(simulation, batch, filter->count, false);
    filter->count = 0;
}

HOT_LOOP static size_t filter_accesses(struct filter filter, const struct site_plan *plans,
                                       const struct batch *batch, size_t first, size_t end)
{
    const uint32_t *sites = batch->sites;
    const uint64_t *addresses = batch->addresses;
    for (size_t i = first; i < end; i++)
        if (LIKELY(plans[sites[i]].request != REQUEST_NONE))
            filter_access(&filter, &plans[sites[i]], addresses[i],
                          (struct touch_origin){(uint32_t)i, sites[i]});
    return filter.count;
}

HOT_LOOP static size_t filter_iteration(struct filter filter, const struct site_plan *plans,
                                        const struct batch *batch, const struct loop *loop,
                                        uint32_t iteration)
{
    uint32_t first_site = batch->sites[loop->first];
    uint32_t access = loop->first + iteration * loop->sites;
    const uint64_t *starts = batch->addresses + loop->first;
    const uint64_t *strides = loop->strides;
    for (uint32_t i = 0, sites = loop->sites; i < sites; i++)
        if (LIKELY(plans[i].request != REQUEST_NONE))
            filter_access(&filter, &plans[i], starts[i] + iteration * strides[i],
                          (struct touch_origin){access + i, first_site + i});
    return filter.count;
}

/* Takes the first `count` touches of a period, which begins `accesses` after the first one did. */
HOT_LOOP static size_t filter_period(struct filter filter, struct loop_touch *touch, size_t count,
                                     uint32_t accesses)
{
    for (const struct loop_touch *end = touch + count; touch < end; touch++) {
        uint64_t address = touch->address;
        struct touch_origin origin = {touch->origin.access + accesses, touch->origin.source};
        touch->address = address + touch->advance;
        filter_offer(&filter, address, origin);
    }
    return filter.count;
}

/* Takes all iterations but the first and the last. */
static void filter_periods(struct simulation *simulation, struct filter *filter,
                           const struct batch *batch, const struct loop *loop)
{
    struct loop_touches *touches = &simulation->loop_touches;
    for (uint32_t done = 0; done < loop->iterations - 2; done += touches->period) {
        size_t end = loop_end(loop) - (size_t)(done + 1) * loop->sites;
        size_t count = touches->count;
        while (count > 0 && (touches->items[count - 1].origin.access & ~SECOND_LINE) >= end)
            count--;
        make_room(simulation, filter, batch);
        filter->count = filter_period(*filter, touches->items, count, done * loop->sites);
    }
}

static void filter_loop(struct simulation *simulation, struct filter *filter,
                        const struct batch *batch, const struct loop *loop)
{
    const struct site_plan *plans = simulation->plans.sites.items + batch->sites[loop->first];
    bool is_periodic =
        loop_touches_list(&simulation->loop_touches, &filter->level->cache, batch, loop, plans);
    for (uint32_t iteration = 0; iteration < loop->iterations; iteration++) {
        if (is_periodic && iteration == 1) {
            filter_periods(simulation, filter, batch, loop);
            iteration = loop->iterations - 1;
        }
        make_room(simulation, filter, batch);
        filter->count = filter_iteration(*filter, plans, batch, loop, iteration);
    }
}

void simulation_run(struct simulation *simulation, const struct batch *batch)
{
    run_fetches(simulation, batch);
    simulation->next_fetch_miss = simulation->next_change = 0;
    struct filter filter = filter_of(&simulation->first_levels[CACHE_D1]);
    for (struct passage passage = {0}; batch_next_passage(batch, batch->access_count, &passage);) {
        if (passage.loop)
            filter_loop(simulation, &filter, batch, passage.loop);
        for (size_t first = passage.first; !passage.loop && first < passage.end;
             first += TOUCH_GROUP) {
            make_room(simulation, &filter, batch);
            filter.count = filter_accesses(filter, simulation->plans.sites.items, batch, first,
                                           min_u64(passage.end, first + TOUCH_GROUP));
        }
    }
    run_touches(simulation, batch, filter.count, true);
}
