#include "features/cache/model/probe.h"

#include "features/cache/model/outer_cache.h"

enum { HASHED_WAYS = 16 };

struct probe probe_create(struct cache_geometry geometry, struct model_ledger ledger)
{
    uint64_t sets = max_u64(cache_lines(geometry) / HASHED_WAYS, 1);
    uint64_t ways = cache_lines(geometry) / sets;
    return (struct probe){
        .geometry = geometry,
        .ledger = ledger,
        .lines = allocate(cache_lines(geometry), sizeof(struct probed_line)),
        .hashed = lru_cache_create((struct cache_geometry){sets * ways, ways, 1}),
    };
}

static uint64_t grain_of(const struct probe *probe)
{
    return max_u64(probe->geometry.line_size / 64, 1);
}

static void evict(const struct probe *probe, const struct probed_line *way)
{
    if (way->last_use > 0)
        model_charge(probe->ledger, way->account, MODEL_PROBED_BYTES,
                     count_bits(way->used) * grain_of(probe));
}

static inline struct probed_line *fetch(struct probe *probe, uint64_t set_mask, uint64_t line,
                                        uint32_t account)
{
    struct lru_cache *hashed = &probe->hashed;
    uint64_t key =
        (line << bit_width(hashed->set_mask) & INT64_MAX) | hashed_set(line, hashed->sets);
    bool would_hit = lru_cache_touch(hashed, key) == LOOKUP_HIT;
    struct probed_line *set = probe->lines + (line & set_mask) * probe->geometry.ways;
    struct probed_line *oldest = set;
    for (struct probed_line *way = set; way < set + probe->geometry.ways; way++)
        if (way->line == line && way->last_use > 0)
            return way;
    for (struct probed_line *way = set; way < set + probe->geometry.ways; way++)
        oldest = way->last_use < oldest->last_use ? way : oldest;
    evict(probe, oldest);
    *oldest = (struct probed_line){.line = line, .account = account};
    model_charge(probe->ledger, account, MODEL_PROBED_MISSES, 1);
    if (would_hit)
        model_charge(probe->ledger, account, MODEL_PROBED_CONFLICTS, 1);
    return oldest;
}

/* Some of a batch's accesses. */
struct window {
    size_t first;
    size_t end;
};

static void run_batch(struct probe *probe, const struct code *code, const struct batch *batch,
                      struct window window)
{
    uint64_t line_size = probe->geometry.line_size;
    uint64_t set_mask = cache_sets(probe->geometry) - 1;
    unsigned line_bits = log2_exact(line_size);
    unsigned grain_bits = log2_exact(grain_of(probe));
    for (size_t i = window.first; i < window.end; i++) {
        const struct site *site = &code->sites.items[batch->sites[i]];
        if (site->kind >= ACCESS_PREFETCH || site->bypasses_caches)
            continue;
        site_accounts_pass(&probe->accounts, batch, i);
        uint64_t first = batch->addresses[i];
        uint64_t last = last_byte(first, min_u64(site->size, line_size));
        for (uint64_t line = first >> line_bits; line <= last >> line_bits; line++) {
            struct probed_line *way =
                fetch(probe, set_mask, line, probe->accounts.of_site.items[batch->sites[i]]);
            uint64_t start = line << line_bits;
            way->last_use = ++probe->accesses;
            way->used |= bit_range((max_u64(first, start) - start) >> grain_bits,
                                   min_u64(last - start, line_size - 1) >> grain_bits);
        }
    }
}

/* All of a small run, and a sample of a large one. A short loop could fall between those, so code
 * that is new gets a look too. */
static struct window choose_window(struct probe *probe, const struct batch *batch)
{
    enum { ALL_UP_TO = 1 << 19, THEN_ONE_IN = 16, FIRST_NEW = 64, LENGTH = 1 << 16 };
    if (probe->accesses < ALL_UP_TO || batch->access_count == 0)
        return (struct window){0, batch->access_count};
    size_t middle =
        batch->loop_count ? batch->loops[batch->loop_count / 2].first : batch->access_count / 2;
    size_t seen = probe->typical_sites.count;
    bool is_new = seen <= FIRST_NEW + probe->batches / THEN_ONE_IN &&
                  pair_map_number(&probe->typical_sites, batch->sites[middle], 0) == seen;
    bool is_due = hash_pair(probe->batches++, 0) % THEN_ONE_IN == 0;
    return (struct window){middle, is_new || is_due ? min_u64(middle + LENGTH, batch->access_count)
                                                    : middle};
}

void probe_feed(struct probe *probe, const struct code *code, struct batch *batch)
{
    site_accounts_begin(&probe->accounts, code);
    struct window window = choose_window(probe, batch);
    if (window.first < window.end) {
        batch_unroll(batch);
        run_batch(probe, code, batch, window);
    }
    site_accounts_pass(&probe->accounts, batch, SIZE_MAX);
}

void probe_end_thread(struct probe *probe)
{
    for (size_t i = 0; i < cache_lines(probe->geometry); i++) {
        evict(probe, &probe->lines[i]);
        probe->lines[i] = (struct probed_line){0};
    }
    lru_cache_clear(&probe->hashed);
    probe->accesses = probe->batches = 0;
    pair_map_free(&probe->typical_sites);
}

void probe_free(struct probe *probe)
{
    free(probe->lines);
    pair_map_free(&probe->typical_sites);
    lru_cache_free(&probe->hashed);
    free(probe->accounts.of_site.items);
}
