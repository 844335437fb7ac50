/* Data traffic and live bytes per aligned region of the address space. */
#include "driver/result.h"
#include "scan/analysis.h"

/* A counter of `live` has a bit for each 8-byte word of a stretch of 512 bytes. */
enum { WORD_BITS = 3, STRETCH_BITS = WORD_BITS + 6, GROUP = 256 };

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

/* During a batch, a region's accesses and bytes are fields of one word, so one addition counts all
 * three. They have room for a chunk of accesses up to this size. */
enum { LARGEST_PLAIN_ACCESS = 64, BYTES_BITS = 23, TALLY_BITS = 10 };
_Static_assert(CHUNK_ADDRESSES *LARGEST_PLAIN_ACCESS < 1 << BYTES_BITS &&
                   2 * CHUNK_ADDRESSES < 1 << (64 - 2 * BYTES_BITS),
               "a field could overflow");

struct tally {
    uint64_t region;
    uint64_t fields;
};

struct site_plan {
    uint64_t fields;
    uint32_t last_offset;  /* of an access's last byte from its first */
    uint32_t offset_limit; /* below this offset in a stretch and a region, it lies in one of each */
};

struct regions {
    const struct scan_context *context;
    unsigned region_bits;
    uint64_t piece_size; /* of a stretch or a region, whichever is smaller */
    struct counter_map *live;
    struct counter_map *sums;
    struct site_plan *plans;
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

static void destroy(void *state)
{
    free(((struct regions *)state)->plans);
    free(state);
}

static uint64_t bytes_read(const struct site *site, uint64_t bytes)
{
    return site->kind == ACCESS_LOAD || site->kind == ACCESS_MODIFY ? bytes : 0;
}

static uint64_t bytes_written(const struct site *site, uint64_t bytes)
{
    return site->kind == ACCESS_STORE || site->kind == ACCESS_MODIFY ? bytes : 0;
}

static void begin_process(void *state)
{
    struct regions *regions = state;
    const struct code *code = regions->context->code;
    regions->plans = reallocate(regions->plans, code->sites.count, sizeof *regions->plans);
    for (size_t i = 0; i < code->sites.count; i++) {
        const struct site *site = &code->sites.items[i];
        bool is_plain = site->kind != ACCESS_CODE_PREFETCH && site->size > 0 &&
                        site->size <= min_u64(regions->piece_size, LARGEST_PLAIN_ACCESS);
        regions->plans[i] = (struct site_plan){
            .fields = (uint64_t)site->weight << 2 * BYTES_BITS |
                      bytes_read(site, site->size) << BYTES_BITS | bytes_written(site, site->size),
            .last_offset = site->size - 1,
            .offset_limit = is_plain ? (uint32_t)(regions->piece_size - site->size + 1) : 0,
        };
    }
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
    const uint64_t mask = (1 << BYTES_BITS) - 1;
    add_sum(regions, tally->region, SUM_ACCESSES, tally->fields >> 2 * BYTES_BITS);
    add_sum(regions, tally->region, SUM_READ, tally->fields >> BYTES_BITS & mask);
    add_sum(regions, tally->region, SUM_WRITTEN, tally->fields & mask);
    *tally = (struct tally){.region = region};
}

/* For bytes of one stretch. */
static inline uint64_t live_bits(uint64_t first, uint64_t last)
{
    return bit_range((first >> WORD_BITS) % 64, (last >> WORD_BITS) % 64);
}

__attribute__((noinline)) static void count_unusual_access(struct regions *regions,
                                                           uint32_t site_number, uint64_t address)
{
    const struct site *site = &regions->context->code->sites.items[site_number];
    if (site->kind == ACCESS_CODE_PREFETCH)
        return;
    uint64_t last = last_byte(address, site->size);
    for (uint64_t first = address;;) {
        uint64_t stop = min_u64(last, first | (regions->piece_size - 1));
        uint64_t bytes = site->size ? stop - first + 1 : 0;
        uint64_t region = first >> regions->region_bits;
        if (first == address || first == region << regions->region_bits)
            add_sum(regions, region, SUM_ACCESSES, site->weight);
        add_sum(regions, region, SUM_READ, bytes_read(site, bytes));
        add_sum(regions, region, SUM_WRITTEN, bytes_written(site, bytes));
        counter_map_put(regions->live, first >> STRETCH_BITS, live_bits(first, stop));
        if (stop == last)
            return;
        first = stop + 1;
    }
}

/* The counters of live bits are found and prefetched for a group of accesses, and only then
 * updated.
 */
HOT_LOOP static void count_group(struct regions *regions, const uint32_t *sites,
                                 const uint64_t *addresses, size_t count)
{
    const struct site_plan *plans = regions->plans;
    const struct page_table *live = regions->live->dense;
    unsigned region_bits = regions->region_bits;
    uint32_t offset_mask = (uint32_t)regions->piece_size - 1;
    uint64_t *counters[GROUP];
    uint64_t bits[GROUP];
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        const struct site_plan *plan = &plans[sites[i]];
        uint64_t address = addresses[i];
        uint64_t *counter = page_table_peek(live, address >> STRETCH_BITS);
        if (UNLIKELY(!counter || ((uint32_t)address & offset_mask) >= plan->offset_limit)) {
            count_unusual_access(regions, sites[i], address);
            continue;
        }
        __builtin_prefetch(counter, 1);
        counters[found] = counter;
        bits[found++] = live_bits(address, address + plan->last_offset);

        uint64_t region = address >> region_bits;
        struct tally *tally = &regions->tallies[front_slot(region) >> (FRONT_BITS - TALLY_BITS)];
        if (UNLIKELY(tally->region != region))
            restart_tally(regions, tally, region);
        tally->fields += plan->fields;
    }
    for (size_t i = 0; i < found; i++)
        *counters[i] |= bits[i];
}

static void feed(void *state, struct batch *batch)
{
    struct regions *regions = state;
    for (size_t first = 0; first < batch->access_count; first += GROUP)
        count_group(regions, batch->sites + first, batch->addresses + first,
                    min_u64(GROUP, batch->access_count - first));
    for (size_t i = 0; i < COUNT_OF(regions->tallies); i++)
        if (regions->tallies[i].fields != 0)
            restart_tally(regions, &regions->tallies[i], regions->tallies[i].region);
    counter_map_tidy(regions->live);
    counter_map_tidy(regions->sums);
    regions->context->counter_maps->lookups += batch->access_count;
}

static void count_live_bytes(void *state, struct counter counter)
{
    struct regions *regions = state;
    page_table_select(regions->sums->dense, counter.space);
    for (uint64_t offset = 0; offset < 1 << STRETCH_BITS; offset += regions->piece_size) {
        uint64_t words =
            count_bits(counter.value & live_bits(offset, offset + regions->piece_size - 1));
        add_sum(regions, (counter.index << STRETCH_BITS | offset) >> regions->region_bits, SUM_LIVE,
                words << WORD_BITS);
    }
    counter_map_tidy(regions->sums);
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
    counter_map_reduce(regions->live, publisher->team, count_live_bytes, regions);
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
    .scan = {.begin_process = begin_process, .feed = feed},
    .publish = publish,
    .destroy = destroy,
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
