/* Data traffic and live bytes per aligned region of the address space. */
#include "decode/sweep.h"
#include "driver/result.h"
#include "scan/analysis.h"

#include <string.h>

/* A counter of `live` has a bit for each 8-byte word of a stretch of 512 bytes. */
enum { WORD_BITS = 3, STRETCH_BITS = WORD_BITS + 6 };

/* A region has four counters in `sums`, in the order of the table's columns. */
enum sum { SUM_ACCESSES, SUM_LIVE, SUM_READ, SUM_WRITTEN, SUM_COUNT };
enum { REGION_PROCESS, REGION_ADDRESS, REGION_KEYS };

enum { ALL_REGIONS, HOT_REGIONS };

static const char COLUMNS[] =
    "process:id address:hex accesses live_bytes:bytes bytes_read:bytes bytes_written:bytes";

static const struct table_spec tables[] = {
    [ALL_REGIONS] = {"regions", "", COLUMNS, TABLE_ON_PAGE},
    [HOT_REGIONS] = {"hot_regions", "Hottest regions", COLUMNS, TABLE_IN_SUMMARY},
    {0},
};

/* The feature's settings are this one uint64_t. */
static bool read_size(void *field, const char *value, struct error *error)
{
    return option_power_of_two(field, value, 8, UINT64_C(1) << 40, error);
}

static const struct option_spec options[] = {
    {"region-size", "SIZE", "bytes in a region", "2M", .read = read_size, .spell = spell_count,
     .settings_row = 2},
    {0},
};

/* A scatter within this many regions is counted in a plain array first. */
enum { TALLY_BITS = 10, NEAR_REGIONS = 1024 };

/* The sums of a region that is in use, until another region takes its place. */
struct tally {
    uint64_t region;
    uint64_t accesses;
    uint64_t bytes[ACCESS_KIND_COUNT];
};

struct regions {
    const struct scan_context *context;
    unsigned region_bits;
    uint64_t piece_size; /* of a stretch or a region, whichever is smaller */
    struct counter_map *live;
    struct counter_map *sums;
    struct tally tallies[1 << TALLY_BITS];
};

static void *create(const struct scan_context *context, const void *settings)
{
    uint64_t region_size = *(const uint64_t *)settings;
    struct regions *regions = allocate(1, sizeof *regions);
    regions->context = context;
    regions->region_bits = log2_exact(region_size);
    regions->piece_size = min_u64(region_size, 1 << STRETCH_BITS);
    regions->live = counter_maps_add(context->counter_maps, COUNTERS_OR);
    regions->sums = counter_maps_add(context->counter_maps, COUNTERS_ADD);
    return regions;
}

static void begin_process(void *state)
{
    struct regions *regions = state;
    page_table_select(regions->live->dense, address_space(regions->context));
    page_table_select(regions->sums->dense, address_space(regions->context));
}

static void add_sum(struct regions *regions, uint64_t region, enum sum sum, uint64_t amount)
{
    if (amount > 0)
        counter_map_put(regions->sums, region * SUM_COUNT + sum, amount);
}

__attribute__((noinline)) static void restart_tally(struct regions *regions, struct tally *tally,
                                                    uint64_t region)
{
    const uint64_t *bytes = tally->bytes;
    add_sum(regions, tally->region, SUM_ACCESSES, tally->accesses);
    add_sum(regions, tally->region, SUM_READ, bytes[ACCESS_LOAD] + bytes[ACCESS_MODIFY]);
    add_sum(regions, tally->region, SUM_WRITTEN, bytes[ACCESS_STORE] + bytes[ACCESS_MODIFY]);
    *tally = (struct tally){.region = region};
}

static inline struct tally *tally_at(struct regions *regions, uint64_t address)
{
    uint64_t region = address >> regions->region_bits;
    struct tally *tally = &regions->tallies[front_slot(region) >> (FRONT_BITS - TALLY_BITS)];
    if (UNLIKELY(tally->region != region))
        restart_tally(regions, tally, region);
    return tally;
}

/* For accesses that lie wholly in the region of this address. */
static inline void tally_accesses(struct regions *regions, struct site site, uint64_t address,
                                  uint64_t count)
{
    struct tally *tally = tally_at(regions, address);
    tally->accesses += count * site.weight;
    tally->bytes[site.kind] += count * site.size;
}

static inline bool in_one_region(const struct regions *regions, uint64_t first, uint64_t last)
{
    return (first ^ last) >> regions->region_bits == 0;
}

/* An access counts in each region that it touches, with the bytes that it has there. */
__attribute__((noinline)) static void tally_in_pieces(struct regions *regions, struct site site,
                                                      uint64_t address, uint64_t count)
{
    uint64_t last = last_byte(address, site.size);
    for (uint64_t first = address;;) {
        uint64_t stop = min_u64(last, first | ((UINT64_C(1) << regions->region_bits) - 1));
        struct site piece = site;
        piece.size = site.size ? (uint32_t)(stop - first + 1) : 0;
        tally_accesses(regions, piece, first, count);
        if (stop == last)
            return;
        first = stop + 1;
    }
}

static inline void tally_access(struct regions *regions, struct site site, uint64_t address,
                                uint64_t count)
{
    if (LIKELY(in_one_region(regions, address, address + site.size - 1)))
        tally_accesses(regions, site, address, count);
    else
        tally_in_pieces(regions, site, address, count);
}

static void tally_sweep(struct regions *regions, struct site site, const struct sweep *sweep)
{
    for (uint64_t done = 0; done < sweep->count;) {
        uint64_t address = sweep->first + done * sweep->stride;
        uint64_t region_end = ((address >> regions->region_bits) + 1) << regions->region_bits;
        uint64_t inside = in_one_region(regions, address, sweep_last_byte(sweep))
                              ? sweep->count
                              : sweep_count_below(sweep, region_end);
        if (inside > done)
            tally_accesses(regions, site, address, inside - done);
        else
            tally_in_pieces(regions, site, address, 1);
        done = max_u64(inside, done + 1);
    }
}

/* For bytes of one stretch. */
static inline uint64_t live_bits(uint64_t first, uint64_t last)
{
    return bit_range((first >> WORD_BITS) % 64, (last >> WORD_BITS) % 64);
}

__attribute__((noinline)) static void mark_range(struct regions *regions, uint64_t first,
                                                 uint64_t last)
{
    uint64_t stretch = first >> STRETCH_BITS;
    uint64_t further = (last >> STRETCH_BITS) - stretch;
    counter_map_put(regions->live, stretch, live_bits(first, further > 0 ? UINT64_MAX : last));
    if (further > 1)
        counter_map_put_range(regions->live, stretch + 1, further - 1, UINT64_MAX);
    if (further > 0)
        counter_map_put(regions->live, stretch + further, live_bits(0, last));
}

/* NULL unless the bytes lie in one stretch, whose counter is at hand. */
static inline uint64_t *find_live(const struct page_table *live, uint64_t first, uint64_t last)
{
    return LIKELY((first ^ last) >> STRETCH_BITS == 0)
               ? page_table_peek(live, first >> STRETCH_BITS)
               : NULL;
}

static inline void mark_access(struct regions *regions, const struct page_table *live,
                               uint64_t address, uint32_t size)
{
    uint64_t last = address + size - (size > 0);
    uint64_t *bits = find_live(live, address, last);
    if (LIKELY(bits))
        *bits |= live_bits(address, last);
    else
        mark_range(regions, address, last_byte(address, size));
}

static inline void count_run(struct regions *regions, const struct page_table *live,
                             struct site site, const struct run *run)
{
    if (run->stride == 0) {
        tally_access(regions, site, run->start, run->count);
        mark_access(regions, live, run->start, site.size);
        return;
    }
    struct sweep sweep;
    bool is_sweep = sweep_of(run, site.size, &sweep);
    if (is_sweep)
        tally_sweep(regions, site, &sweep);
    for (uint32_t i = 0; !is_sweep && i < run->count; i++)
        tally_access(regions, site, run->start + i * run->stride, 1);

    bool skips_no_word = is_sweep && sweep.stride < site.size + (1U << WORD_BITS);
    if (skips_no_word)
        mark_range(regions, sweep.first, sweep_last_byte(&sweep));
    for (uint32_t i = 0; !skips_no_word && i < run->count; i++)
        mark_access(regions, live, run->start + i * run->stride, site.size);
}

static inline void mark_group(struct regions *regions, const struct page_table *live, uint64_t base,
                              const uint64_t *offsets, size_t count, uint32_t size)
{
    uint64_t *counters[SCATTER_GROUP];
    uint64_t bits[SCATTER_GROUP];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = base + offsets[i];
        uint64_t last = address + size - (size > 0);
        uint64_t *counter = find_live(live, address, last);
        if (LIKELY(counter)) {
            __builtin_prefetch(counter, 1);
            counters[found] = counter;
            bits[found++] = live_bits(address, last);
        } else {
            mark_range(regions, address, last_byte(address, size));
        }
    }
    for (size_t i = 0; i < found; i++)
        *counters[i] |= bits[i];
}

static inline void tally_scatter(struct regions *regions, struct site site, struct scatter scatter)
{
    unsigned region_bits = regions->region_bits;
    uint64_t first_region = scatter.base >> region_bits;
    uint64_t last = scatter.base + scatter.spread + site.size;
    uint64_t further = (last >> region_bits) - first_region;
    uint64_t grain = min_u64(scatter.grain, UINT64_C(1) << region_bits);
    bool is_near = scatter.spread >> region_bits < NEAR_REGIONS && further < NEAR_REGIONS;
    if (is_near && further == 0) {
        tally_accesses(regions, site, scatter.base, scatter.count);
    } else if (is_near && (scatter.base & (grain - 1)) + site.size <= grain &&
               further < scatter.count) {
        uint32_t counts[NEAR_REGIONS];
        memset(counts, 0, (further + 1) * sizeof *counts);
        for (uint32_t i = 0; i < scatter.count; i++)
            counts[((scatter.base + scatter.offsets[i]) >> region_bits) - first_region]++;
        for (uint64_t i = 0; i <= further; i++)
            tally_accesses(regions, site, (first_region + i) << region_bits, counts[i]);
    } else {
        for (uint32_t i = 0; i < scatter.count; i++)
            tally_access(regions, site, scatter.base + scatter.offsets[i], 1);
    }
}

static inline void count_scatter(struct regions *regions, const struct page_table *live,
                                 const struct site *sites, const struct scatter *scatter)
{
    const struct scatter *original = scatter - scatter->original;
    struct site site = sites[scatter->site];
    struct site first = sites[original->site];
    tally_scatter(regions, site, *scatter);
    if (scatter != original && site.size > 0 && first.size > 0 &&
        first.kind != ACCESS_CODE_PREFETCH &&
        scatters_coincide(scatter, site.size, original, first.size, 1 << WORD_BITS))
        return;
    for (uint32_t done = 0; done < scatter->count; done += SCATTER_GROUP)
        mark_group(regions, live, scatter->base, scatter->offsets + done,
                   min_u64(scatter->count - done, SCATTER_GROUP), site.size);
}

HOT_LOOP __attribute__((flatten)) static void count_regions(void *state, struct batch *batch)
{
    struct regions *regions = state;
    const struct site *sites = regions->context->code->sites.items;
    const struct page_table *live = regions->live->dense;
    for (const struct run *run = batch->runs, *end = run + batch->run_count; run < end; run++)
        if (sites[run->site].kind != ACCESS_CODE_PREFETCH)
            count_run(regions, live, sites[run->site], run);
    for (size_t i = 0; i < batch->scatter_count; i++)
        if (sites[batch->scatters[i].site].kind != ACCESS_CODE_PREFETCH)
            count_scatter(regions, live, sites, &batch->scatters[i]);
    counter_map_tidy(regions->live);
    counter_map_tidy(regions->sums);
}

static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    (void)counts, (void)blocks;
    struct regions *regions = state;
    for (size_t i = 0; i < COUNT_OF(regions->tallies); i++)
        if (regions->tallies[i].accesses > 0)
            restart_tally(regions, &regions->tallies[i], regions->tallies[i].region);
}

/* Stretches mostly come in order, so a region's bytes are added up before they go into the map. */
struct live_count {
    struct regions *regions;
    uint64_t space;
    uint64_t region;
    uint64_t bytes;
};

static void flush_live_count(struct live_count *count)
{
    page_table_select(count->regions->sums->dense, count->space);
    add_sum(count->regions, count->region, SUM_LIVE, count->bytes);
    counter_map_tidy(count->regions->sums);
    count->bytes = 0;
}

static void count_live_bytes(void *state, struct counter counter)
{
    struct live_count *count = state;
    const struct regions *regions = count->regions;
    for (uint64_t offset = 0; offset < 1 << STRETCH_BITS; offset += regions->piece_size) {
        uint64_t region = (counter.index << STRETCH_BITS | offset) >> regions->region_bits;
        if (region != count->region || counter.space != count->space)
            flush_live_count(count);
        count->space = counter.space;
        count->region = region;
        uint64_t words =
            count_bits(counter.value & live_bits(offset, offset + regions->piece_size - 1));
        count->bytes += words << WORD_BITS;
    }
}

struct listing {
    struct table table;
    unsigned region_bits;
};

/* The counters of a region share a page, and so come in a row. */
static void list_sum(void *context, struct counter counter)
{
    struct listing *listing = context;
    struct table *table = &listing->table;
    uint64_t keys[REGION_KEYS + SUM_COUNT] = {counter.space,
                                              counter.index / SUM_COUNT << listing->region_bits};
    if (table->rows == 0 ||
        compare_rows(order_by_keys(REGION_KEYS), table_row(table, table->rows - 1), keys) != 0)
        table_add(table, keys);
    table_row(table, table->rows - 1)[REGION_KEYS + counter.index % SUM_COUNT] = counter.value;
}

static void publish(void *state, struct publisher *publisher)
{
    struct regions *regions = state;
    const struct scan_settings *settings = regions->context->settings;
    uint64_t region_size = UINT64_C(1) << regions->region_bits;
    struct listing all = {table_from(&tables[ALL_REGIONS]), regions->region_bits};
    struct live_count live = {.regions = regions};
    counter_map_reduce(regions->live, publisher->team, count_live_bytes, &live);
    flush_live_count(&live);
    counter_map_reduce(regions->sums, publisher->team, list_sum, &all);

    char *title = text_format("%s of %s", tables[HOT_REGIONS].title, format_size(region_size).text);
    struct top_rows hottest = {
        .table = table_create(tables[HOT_REGIONS].name, title, COLUMNS),
        .order = order_by_largest(REGION_KEYS + SUM_ACCESSES, REGION_KEYS),
        .limit = settings->top,
    };
    uint64_t live_bytes = 0;
    for (size_t row = 0; row < all.table.rows; row++) {
        live_bytes += table_row(&all.table, row)[REGION_KEYS + SUM_LIVE];
        top_rows_offer(&hottest, table_row(&all.table, row));
    }
    uint64_t count = team_sum(publisher->team, all.table.rows);
    publish_total(publisher, "regions", count);
    publish_total(publisher, "live_bytes", team_sum(publisher->team, live_bytes));
    publish_total(publisher, "spanned_bytes", count * region_size);
    publish_table(publisher, &hottest.table, hottest.order, settings->top);
    publish_table(publisher, &all.table, order_by_keys(REGION_KEYS), NO_VALUE);
    free(title);
}

static const struct analysis analysis = {
    .takes_samples = true,
    .is_default = true,
    .create = create,
    .scan = {.begin_process = begin_process, .feed = count_regions, .end_thread = end_thread},
    .publish = publish,
    .destroy = free,
};

static void summarize(const struct result *result, FILE *stream)
{
    uint64_t regions = result_total(result, "regions");
    if (result_has_trace(result) && regions != NO_VALUE)
        fprintf(stream, "  %s live in %s %s %s\n",
                format_size(result_total(result, "live_bytes")).text, format_count(regions).text,
                regions == 1 ? "region that spans" : "regions that span",
                format_size(result_total(result, "spanned_bytes")).text);
}

const struct feature regions_feature = {
    .name = "regions",
    .options = options,
    .settings_size = sizeof(uint64_t),
    .tables = tables,
    .analysis = &analysis,
    .summarize = summarize,
};
