/* Cache misses. The first levels follow cachegrind's rules. Beyond them lies either cachegrind's
 * last level, or the model of a machine, for which each thread stays in one slice.
 *
 * Otherwise, a slice that starts inside a thread gets the exact state of both first-level caches
 * beforehand, from the end of the slices before it. Its last level starts empty. A miss in a set
 * that is not yet full may then be a hit after all; those few are set aside and settled afterwards.
 */
#include "features/cache/model/metrics.h"
#include "features/cache/model/tables.h"
#include "features/cache/simulation.h"
#include "scan/analysis.h"
#include "trace/limitations.h"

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

struct cache_analysis {
    const struct scan_context *context;
    const struct cache_settings *settings;
    const struct cache_geometry *geometries;
    struct hierarchy *hierarchy; /* or NULL */
    struct simulation *simulation;
    struct lru_cache starts[CACHE_LL]; /* of the first levels, for a continued thread */

    /* While looking back. */
    size_t filled[CACHE_LL]; /* ways */
    bool *is_block_seen;
};

static bool has_machine(const void *settings)
{
    return ((const struct cache_settings *)settings)->has_machine;
}

static void declare(struct ledger *ledger, const void *settings)
{
    if (has_machine(settings))
        model_metrics_declare(ledger, &((const struct cache_settings *)settings)->machine);
}

static void *create(const struct scan_context *context, const void *settings)
{
    struct cache_analysis *cache = allocate(1, sizeof *cache);
    size_t first_metric = ledger_metric(context->ledger, metrics[0].name);
    cache->context = context;
    cache->settings = settings;
    cache->geometries = cache->settings->caches;
    if (has_machine(settings))
        cache->hierarchy = hierarchy_create(context, settings, first_metric);
    cache->simulation =
        simulation_create(cache->geometries, cache->hierarchy, context->ledger, first_metric);
    for (size_t i = 0; i < CACHE_LL; i++)
        cache->starts[i] = lru_cache_create(cache->geometries[i]);
    return cache;
}

static void destroy(void *state)
{
    struct cache_analysis *cache = state;
    simulation_destroy(cache->simulation);
    hierarchy_destroy(cache->hierarchy);
    for (size_t i = 0; i < CACHE_LL; i++)
        lru_cache_free(&cache->starts[i]);
    free(cache->is_block_seen);
    free(cache);
}

static void begin_process(void *state)
{
    struct cache_analysis *cache = state;
    plans_clear(&cache->simulation->plans);
    if (cache->hierarchy)
        hierarchy_begin_process(cache->hierarchy);
}

static bool is_full(const struct cache_analysis *cache, enum cache_name name)
{
    return cache->filled[name] == lru_cache_capacity(&cache->starts[name]);
}

static void add_older(struct cache_analysis *cache, enum cache_name name, struct extent extent)
{
    struct lru_cache *level = simulation_cache(cache->simulation, name);
    cache->filled[name] += lru_cache_add_older(level, extent.last >> level->line_bits);
    cache->filled[name] += lru_cache_add_older(level, extent.first >> level->line_bits);
}

static enum look_back look_back(void *state, struct batch *batch)
{
    struct cache_analysis *cache = state;
    struct plans *plans = &cache->simulation->plans;
    plans_extend(plans, cache->context->code, cache->geometries);
    if (!cache->is_block_seen)
        cache->is_block_seen = allocate(plans->blocks.count, sizeof(bool));
    for (size_t i = batch->lap_count; i-- > 0;) {
        uint32_t block = batch->laps[i].block;
        if (cache->is_block_seen[block])
            continue;
        cache->is_block_seen[block] = true;
        struct block_plan plan = plans->blocks.items[block];
        for (uint32_t line = plan.lines; line-- > 0;)
            add_older(cache, CACHE_I1, plans->lines.items[plan.first_line + line].fetch);
    }
    batch_unroll(batch);
    for (size_t i = batch->access_count; i-- > 0 && !is_full(cache, CACHE_D1);) {
        const struct site_plan *plan = &plans->sites.items[batch->sites[i]];
        uint64_t address = batch->addresses[i];
        if (plan->offset_limit > 0)
            add_older(cache, CACHE_D1,
                      (struct extent){address, saturating_add(address, plan->reach)});
    }
    if (!is_full(cache, CACHE_D1))
        return LOOK_BACK_AT_ACCESSES;
    return is_full(cache, CACHE_I1) ? LOOK_BACK_DONE : LOOK_BACK_AT_BLOCKS;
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
    struct cache_analysis *cache = state;
    for (enum cache_name i = 0; i < CACHE_LL; i++)
        relay(cache->context, simulation_cache(cache->simulation, i), &cache->starts[i]);
}

static void begin_thread(void *state)
{
    struct cache_analysis *cache = state;
    bool is_continued = thread_is_continued(cache->context);
    for (enum cache_name i = 0; i <= CACHE_LL; i++)
        lru_cache_clear(simulation_cache(cache->simulation, i));
    for (enum cache_name i = 0; is_continued && i < CACHE_LL; i++)
        lru_cache_extend(simulation_cache(cache->simulation, i), &cache->starts[i]);
    simulation_begin_thread(cache->simulation, is_continued);
    if (cache->hierarchy)
        hierarchy_begin_thread(cache->hierarchy);
}

static void feed(void *state, struct batch *batch)
{
    struct cache_analysis *cache = state;
    plans_extend(&cache->simulation->plans, cache->context->code, cache->geometries);
    if (cache->hierarchy)
        hierarchy_begin_batch(cache->hierarchy, batch);
    simulation_run(cache->simulation, batch);
    if (cache->hierarchy)
        hierarchy_end_batch(cache->hierarchy, batch);
}

/* The next thread has a prefetcher of its own. */
static void close_counts(const struct cache_analysis *cache, struct miss_counts *counts)
{
    last_level_charge(&cache->simulation->last_level, counts);
    counts->latest_line = 0;
    counts->latest_step = 0;
}

static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    struct cache_analysis *cache = state;
    struct plans *plans = &cache->simulation->plans;
    for (size_t b = 0; b < blocks; b++) {
        const struct block_plan *plan = &plans->blocks.items[counts[b].block];
        uint32_t first_site = cache->context->code->blocks.items[counts[b].block].first_site;
        for (uint32_t i = 0; i < plan->lines; i++)
            close_counts(cache, &plans->lines.items[plan->first_line + i].misses);
        for (uint32_t i = 0; i < plan->accesses; i++)
            close_counts(cache, &plans->site_misses.items[first_site + i]);
    }
    if (cache->hierarchy)
        hierarchy_end_thread(cache->hierarchy);
}

static uint64_t memory_held(const void *state)
{
    const struct cache_analysis *cache = state;
    return cache->hierarchy ? hierarchy_bytes(cache->hierarchy) : 0;
}

static const struct revisit *settle(void *state)
{
    struct cache_analysis *cache = state;
    if (cache->hierarchy) {
        hierarchy_settle(cache->hierarchy);
        return NULL;
    }
    struct last_level *level = &cache->simulation->last_level;
    const struct scan_context *context = cache->context;
    struct lru_cache older = lru_cache_create(cache->geometries[CACHE_LL]);
    relay(context, &level->cache, &older);
    if (level->undecided.count > 0)
        ledger_select_thread(context->ledger, context->first_thread);
    last_level_decide(level, &older);
    lru_cache_free(&older);
    return NULL;
}

/* After a gap, only a line's first use in a set that has not been filled since is in doubt. So each
 * gap leaves at most as many as the cache has lines, and each of those has reached the cache. */
static void publish_bounds(const struct cache_analysis *cache, uint64_t gaps,
                           struct publisher *publisher)
{
    const struct ledger *ledger = cache->context->ledger;
    const uint64_t *misses = ledger->totals + ledger_metric(ledger, metrics[0].name);
    const uint64_t *last_misses = misses + REQUEST_COUNT;
    uint64_t d1 = misses[REQUEST_READ] + misses[REQUEST_WRITE];
    uint64_t ll =
        last_misses[REQUEST_FETCH] + last_misses[REQUEST_READ] + last_misses[REQUEST_WRITE];
    uint64_t d1_doubt = gaps * cache_lines(cache->geometries[CACHE_D1]);
    uint64_t first_doubt = d1_doubt + gaps * cache_lines(cache->geometries[CACHE_I1]);
    uint64_t ll_doubt = first_doubt + gaps * cache_lines(cache->geometries[CACHE_LL]);
    uint64_t most_d1 =
        min_u64(d1 + d1_doubt, ledger->totals[METRIC_LOADS] + ledger->totals[METRIC_STORES]);
    uint64_t most_ll = min_u64(ll + ll_doubt, d1 + misses[REQUEST_FETCH] + first_doubt);
    publish_method(
        publisher,
        "The caches keep their content across the trace's gaps, so misses are estimates. "
        "Whatever ran in the gaps, the traced references have from %s to %s D1 misses, and "
        "from %s to %s LL misses.",
        format_count(d1 - min_u64(d1, d1_doubt)).text, format_count(most_d1).text,
        format_count(ll - min_u64(ll, ll_doubt)).text, format_count(most_ll).text);
}

static void publish_machine(const struct machine *machine, struct publisher *publisher)
{
    const struct cache_geometry *caches = machine->caches;
    struct table table = table_from(&core_tables[CORE_MACHINE]);
    table_add(&table,
              (uint64_t[]){caches[CACHE_D1].line_size, caches[CACHE_D1].size, caches[CACHE_D1].ways,
                           caches[CACHE_L2].size, caches[CACHE_LL].size, machine->page_size,
                           machine->memory_domains});
    publish_from_root(publisher, &table);
}

static void publish(void *state, struct publisher *publisher)
{
    const struct cache_analysis *cache = state;
    const struct machine *machine = &cache->settings->machine;
    char *caches = caches_describe(cache->geometries);
    if (cache->hierarchy) {
        publish_method(publisher, "Cache model, of %s%s: %s; a TLB of %s entries for pages of %s.",
                       cache->settings->is_recorded ? "the recorded " : "", machine->name, caches,
                       format_count(machine->tlb_entries).text,
                       format_size(machine->page_size).text);
        publish_machine(machine, publisher);
        hierarchy_publish(cache->hierarchy, publisher);
    } else {
        publish_method(publisher,
                       "Cache model, as in cachegrind (LRU, no prefetching): %s. Each thread has "
                       "its own caches: threads do not share the last level.",
                       caches);
    }
    free(caches);
    uint64_t gaps = catalog_count_gaps(cache->context->catalog);
    if (gaps > 0)
        publish_bounds(cache, gaps, publisher);
}

static const struct analysis analysis = {
    .is_default = true,
    .needs_every_reference = true,
    .needs_order = true,
    .memory_remedy = "the model of a machine keeps 600 bytes for each 64 KiB that a thread uses, "
                     "and the requests "
                     "to a shared last level, so allow more memory, or give --machine none",
    .memory_held = memory_held,
    .adapt = cache_settings_adapt,
    .has_machine = has_machine,
    .declare = declare,
    .create = create,
    .look_back = look_back,
    .warm_up = warm_up,
    .scan = {.begin_process = begin_process,
             .begin_thread = begin_thread,
             .feed = feed,
             .end_thread = end_thread},
    .settle = settle,
    .publish = publish,
    .destroy = destroy,
};

const struct feature cache_feature = {
    .name = "cache",
    .options = cache_options,
    .settings_size = sizeof(struct cache_settings),
    .release_settings = cache_settings_release,
    .metrics = metrics,
    .tables = model_tables,
    .analysis = &analysis,
};
