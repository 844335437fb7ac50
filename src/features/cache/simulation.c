#include "features/cache/simulation.h"

struct simulation *simulation_create(const struct cache_geometry *geometries,
                                     struct hierarchy *hierarchy, struct ledger *ledger,
                                     size_t first_metric)
{
    struct simulation *simulation = allocate(1, sizeof *simulation);
    for (size_t i = 0; i < CACHE_LL; i++)
        first_level_open(&simulation->first_levels[i], geometries[i]);
    /* With a machine, this one only tells where the lines of the next level end. */
    uint64_t line_size = geometries[geometries[CACHE_L2].size ? CACHE_L2 : CACHE_LL].line_size;
    last_level_open(&simulation->last_level,
                    hierarchy ? (struct cache_geometry){line_size, 1, line_size}
                              : geometries[CACHE_LL],
                    ledger, first_metric);
    simulation->last_level.hierarchy = hierarchy;
    simulation->plans.lets_stores_bypass = hierarchy != NULL;
    return simulation;
}

void simulation_destroy(struct simulation *simulation)
{
    for (size_t i = 0; i < CACHE_LL; i++)
        first_level_close(&simulation->first_levels[i]);
    last_level_close(&simulation->last_level);
    plans_free(&simulation->plans);
    free(simulation->fetch_misses.items);
    free(simulation);
}

void simulation_begin_thread(struct simulation *simulation, bool is_continued)
{
    simulation->last_level.is_continued = is_continued;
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

static void add_fetch_misses(struct simulation *simulation, uint32_t access, uint32_t *next_event)
{
    for (; simulation->next_fetch_miss < simulation->fetch_misses.count;
         simulation->next_fetch_miss++) {
        struct touch_origin miss = simulation->fetch_misses.items[simulation->next_fetch_miss];
        struct fetched_line *line = &simulation->plans.lines.items[miss.source];
        if (miss.access + line->accesses_before > access) {
            *next_event = miss.access + line->accesses_before;
            return;
        }
        last_level_add(&simulation->last_level, line->fetch, &line->misses);
    }
}

static void change_accounts(struct simulation *simulation, const struct batch *batch,
                            uint32_t access, uint32_t *next_event)
{
    for (; simulation->next_change < batch->change_count; simulation->next_change++) {
        struct account_change change = batch->changes[simulation->next_change];
        struct miss_counts *misses = &simulation->plans.site_misses.items[change.site];
        if (change.access > access) {
            *next_event = (uint32_t)min_u64(*next_event, change.access);
            return;
        }
        if (misses->account != change.account) {
            last_level_run(&simulation->last_level);
            last_level_charge(&simulation->last_level, misses);
            misses->account = change.account;
        }
    }
}

/* Takes in what has happened up to an access. Returns the access before which nothing more does. */
static uint32_t catch_up(struct simulation *simulation, const struct batch *batch, uint32_t access)
{
    uint32_t next_event = FIRST_LINE;
    add_fetch_misses(simulation, access, &next_event);
    change_accounts(simulation, batch, access, &next_event);
    return next_event;
}

/* After a first-level miss, the whole reference goes to the last level. */
static void add_data_miss(struct simulation *simulation, size_t miss)
{
    const struct first_level *level = &simulation->first_levels[CACHE_D1];
    struct touch_origin origin = level->origins[level->missed[miss]];
    uint32_t reach = simulation->plans.sites.items[origin.source].reach;
    uint64_t first = level->touches[level->missed[miss]];
    if (origin.access & SECOND_LINE) {
        if (miss > 0 && level->origins[level->missed[miss - 1]].access ==
                            (origin.access ^ (FIRST_LINE | SECOND_LINE)))
            return;
        first -= reach;
    }
    last_level_add(&simulation->last_level, (struct extent){first, saturating_add(first, reach)},
                   &simulation->plans.site_misses.items[origin.source]);
}

/* Runs the touches that passed the filter through D1, and their misses through the last level. */
HOT_LOOP static void run_touches(struct simulation *simulation, const struct batch *batch,
                                 size_t count)
{
    struct first_level *level = &simulation->first_levels[CACHE_D1];
    struct last_level *last = &simulation->last_level;
    struct miss_counts *site_misses = simulation->plans.site_misses.items;
    bool has_shorter_lines = last->cache.line_bits < level->cache.line_bits;
    size_t misses = first_level_run(level, count);
    for (size_t i = 0; i < misses;) {
        uint32_t next_event =
            catch_up(simulation, batch, level->origins[level->missed[i]].access & ACCESS_MASK);
        add_data_miss(simulation, i++);
        /* Most misses are of one line, with no event before them. */
        size_t waiting = last->count;
        size_t end = has_shorter_lines ? i : min_u64(misses, i + LAST_LEVEL_GROUP - waiting);
        for (; i < end && level->origins[level->missed[i]].access < next_event; i++, waiting++) {
            last->touches[waiting] = level->touches[level->missed[i]];
            last->counts[waiting] = &site_misses[level->origins[level->missed[i]].source];
        }
        last->count = waiting;
    }
}

static inline void filter_access(struct filter *filter, const struct site_plan *plan,
                                 uint64_t address, struct touch_origin origin)
{
    uint32_t offset = (uint32_t)address & ((UINT32_C(1) << filter->line_bits) - 1);
    if (LIKELY(offset < plan->offset_limit)) {
        filter_offer(filter, address, origin);
    } else if (plan->offset_limit > 0) {
        filter_offer(filter, address,
                     (struct touch_origin){origin.access | FIRST_LINE, origin.source});
        filter_offer(filter, saturating_add(address, plan->reach),
                     (struct touch_origin){origin.access | SECOND_LINE, origin.source});
    }
}

static inline void make_room(struct simulation *simulation, struct filter *filter,
                             const struct batch *batch)
{
    if (LIKELY(filter->count < TOUCH_GROUP))
        return;
    run_touches(simulation, batch, filter->count);
    filter->count = 0;
}

HOT_LOOP static size_t filter_accesses(struct filter filter, const struct site_plan *plans,
                                       const struct batch *batch, size_t first, size_t end)
{
    const uint32_t *sites = batch->sites;
    const uint64_t *addresses = batch->addresses;
    uint32_t offset_mask = (UINT32_C(1) << filter.line_bits) - 1;
    uint32_t passed[2 * TOUCH_GROUP];
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        uint64_t address = addresses[i];
        const struct site_plan *plan = &plans[sites[i]];
        if (LIKELY(((uint32_t)address & offset_mask) < plan->offset_limit)) {
            passed[count] = (uint32_t)i;
            count += filter_passes(&filter, address);
        } else if (plan->offset_limit > 0) {
            passed[count] = (uint32_t)i | FIRST_LINE;
            count += filter_passes(&filter, address);
            passed[count] = (uint32_t)i | SECOND_LINE;
            count += filter_passes(&filter, saturating_add(address, plan->reach));
        }
    }
    /* Most are dropped, so only those that passed are written out. */
    for (size_t i = 0; i < count; i++, filter.count++) {
        uint32_t access = passed[i] & ACCESS_MASK;
        uint32_t reach = UNLIKELY(passed[i] & SECOND_LINE) ? plans[sites[access]].reach : 0;
        filter.level->touches[filter.count] = addresses[access] + reach;
        filter.level->origins[filter.count] = (struct touch_origin){passed[i], sites[access]};
    }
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
        while (count > 0 && (touches->items[count - 1].origin.access & ACCESS_MASK) >= end)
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
    run_touches(simulation, batch, filter.count);
    catch_up(simulation, batch, ACCESS_MASK);
    last_level_run(&simulation->last_level);
}
