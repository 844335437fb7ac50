/* Data traffic and live bytes per aligned region of the address space. */
#include "analysis/analysis.h"
#include "analysis/page_table.h"
#include "base/mailbox.h"

/* Regions are tracked in pages of at most 4 KiB, with a bit for each 8-byte word. */
enum { WORD_BITS = 3, LARGEST_PAGE_BITS = 12, LIVE_CELLS = 8, GROUP = 256 };

enum { CELL_ACCESSES, CELL_READ, CELL_WRITTEN, CELL_LIVE, PAGE_WIDTH = CELL_LIVE + LIVE_CELLS };

enum { MAIL_SPACE, MAIL_PAGE, MAIL_CELLS, MAIL_WIDTH = MAIL_CELLS + PAGE_WIDTH };

enum {
    REGION_PROCESS,
    REGION_ADDRESS,
    REGION_ACCESSES,
    REGION_LIVE,
    REGION_READ,
    REGION_WRITTEN,
    REGION_KEYS = REGION_ACCESSES,
};

static const char COLUMNS[] =
    "process:id address:hex accesses live_bytes:bytes bytes_read:bytes bytes_written:bytes";

struct regions {
    const struct scan_context *context;
    unsigned page_bits;
    struct page_table *pages;
};

static void *create(const struct scan_context *context)
{
    struct regions *regions = allocate(1, sizeof *regions);
    *regions = (struct regions){
        .context = context,
        .page_bits =
            (unsigned)min_u64(log2_exact(context->settings->region_size), LARGEST_PAGE_BITS),
        .pages = page_table_create(PAGE_WIDTH),
    };
    return regions;
}

static void destroy(void *state)
{
    struct regions *regions = state;
    page_table_destroy(regions->pages);
    free(regions);
}

/* Counts bytes `first` to `last`, which lie under one cell of one page's live bits. */
static inline void count_bytes(const struct regions *regions, uint64_t *cells, uint8_t kind,
                               uint64_t first, uint64_t last, uint64_t bytes)
{
    static const uint64_t read_masks[ACCESS_KIND_COUNT] = {
        [ACCESS_LOAD] = UINT64_MAX, [ACCESS_MODIFY] = UINT64_MAX};
    static const uint64_t write_masks[ACCESS_KIND_COUNT] = {
        [ACCESS_STORE] = UINT64_MAX, [ACCESS_MODIFY] = UINT64_MAX};
    cells[CELL_READ] += bytes & read_masks[kind];
    cells[CELL_WRITTEN] += bytes & write_masks[kind];
    uint64_t offset_mask = (UINT64_C(1) << regions->page_bits) - 1;
    uint64_t first_word = (first & offset_mask) >> WORD_BITS;
    uint64_t last_word = (last & offset_mask) >> WORD_BITS;
    cells[CELL_LIVE + first_word / 64] |= bit_range(first_word % 64, last_word % 64);
}

/* The bytes under one cell of live bits. */
static uint64_t stretch_size(const struct regions *regions)
{
    return min_u64(UINT64_C(1) << regions->page_bits, 64 << WORD_BITS);
}

static void count_unusual_access(struct regions *regions, const struct site *site, uint64_t address)
{
    uint64_t last = last_byte(address, site->size);
    for (uint64_t first = address;;) {
        uint64_t stop = min_u64(last, first | (stretch_size(regions) - 1));
        uint64_t *cells = page_table_find(regions->pages, first >> regions->page_bits);
        if (first == address || first % regions->context->settings->region_size == 0)
            cells[CELL_ACCESSES] += site->weight;
        count_bytes(regions, cells, site->kind, first, stop, site->size ? stop - first + 1 : 0);
        if (stop == last)
            return;
        first = stop + 1;
    }
}

/* Pages are found and prefetched for a group of accesses, and only then updated. */
HOT_LOOP static void count_group(struct regions *regions, const uint32_t *site_numbers,
                                 const uint64_t *addresses, size_t count)
{
    const struct site *sites = regions->context->code->sites.items;
    const struct regions fixed = *regions; /* stores to the cells cannot alias a copy */
    uint64_t stretch = stretch_size(regions);
    uint64_t *pages[GROUP];
    for (size_t i = 0; i < count; i++) {
        bool is_data = sites[site_numbers[i]].kind != ACCESS_CODE_PREFETCH;
        pages[i] =
            LIKELY(is_data) ? page_table_find(fixed.pages, addresses[i] >> fixed.page_bits) : NULL;
        __builtin_prefetch(pages[i], 1);
    }
    for (size_t i = 0; i < count; i++) {
        struct site site = sites[site_numbers[i]];
        uint64_t last = addresses[i] + site.size - 1;
        if (UNLIKELY(!pages[i]))
            continue;
        if (UNLIKELY((addresses[i] ^ last) >= stretch || site.size == 0)) {
            count_unusual_access(regions, &sites[site_numbers[i]], addresses[i]);
            continue;
        }
        pages[i][CELL_ACCESSES] += site.weight;
        count_bytes(&fixed, pages[i], site.kind, addresses[i], last, site.size);
    }
}

static void feed(void *state, struct batch *batch)
{
    struct regions *regions = state;
    page_table_select(regions->pages, address_space(regions->context));
    for (size_t first = 0; first < batch->access_count; first += GROUP)
        count_group(regions, batch->sites + first, batch->addresses + first,
                    min_u64(GROUP, batch->access_count - first));
    regions->context->front_cache->lookups += batch->access_count;
}

static void receive_page(void *owned, const uint64_t *row)
{
    uint64_t *cells = page_table_get(owned, row[MAIL_SPACE], row[MAIL_PAGE]);
    for (size_t i = 0; i < CELL_LIVE; i++)
        cells[i] += row[MAIL_CELLS + i];
    for (size_t i = CELL_LIVE; i < PAGE_WIDTH; i++)
        cells[i] |= row[MAIL_CELLS + i];
}

static void hand_to_owners(struct regions *regions, const struct team *team)
{
    struct page_table *owned = page_table_create(PAGE_WIDTH);
    struct mailbox mailbox = mailbox_open(team, MAIL_WIDTH, receive_page, owned);
    for (size_t i = 0; i < regions->pages->pages.count; i++) {
        const struct page *page = &regions->pages->pages.items[i];
        uint64_t row[MAIL_WIDTH] = {page->space, page->number};
        for (size_t cell = 0; cell < PAGE_WIDTH; cell++)
            row[MAIL_CELLS + cell] = page->cells[cell];
        mailbox_post(&mailbox, team_owner(team, page->space, page->number), row);
    }
    mailbox_close(&mailbox);
    page_table_destroy(regions->pages);
    regions->pages = owned;
}

static struct table sum_pages(const struct regions *regions)
{
    struct table table = table_create("regions", "", COLUMNS);
    struct pair_map rows = {0};
    for (size_t i = 0; i < regions->pages->pages.count; i++) {
        const struct page *page = &regions->pages->pages.items[i];
        uint64_t address =
            page->number << regions->page_bits & ~(regions->context->settings->region_size - 1);
        uint32_t number = pair_map_number(&rows, page->space, address);
        uint64_t *row = number < table.rows ? table_row(&table, number) : table_add(&table, NULL);
        row[REGION_PROCESS] = page->space;
        row[REGION_ADDRESS] = address;
        row[REGION_ACCESSES] += page->cells[CELL_ACCESSES];
        row[REGION_READ] += page->cells[CELL_READ];
        row[REGION_WRITTEN] += page->cells[CELL_WRITTEN];
        for (size_t cell = CELL_LIVE; cell < PAGE_WIDTH; cell++)
            row[REGION_LIVE] += count_bits(page->cells[cell]) << WORD_BITS;
    }
    pair_map_free(&rows);
    return table;
}

static void publish(void *state, struct results *results)
{
    struct regions *regions = state;
    const struct analysis_settings *settings = regions->context->settings;
    regions->context->front_cache->misses += regions->pages->front_misses;
    if (results->team->size > 1)
        hand_to_owners(regions, results->team);
    struct table all = sum_pages(regions);
    table_reduce(results->team, &all, REGION_KEYS, REGION_KEYS);

    char *title = text_format("Hottest regions of %s", format_size(settings->region_size).text);
    struct top_rows hottest = {
        .table = table_create("hot_regions", title, COLUMNS),
        .order = order_by_largest(REGION_ACCESSES, REGION_KEYS),
        .limit = settings->top,
    };
    uint64_t live_bytes = 0;
    for (size_t row = 0; row < all.rows; row++) {
        live_bytes += table_row(&all, row)[REGION_LIVE];
        top_rows_offer(&hottest, table_row(&all, row));
    }
    uint64_t count = team_sum(results->team, all.rows);
    results_total(results, "regions", count);
    results_total(results, "live_bytes", team_sum(results->team, live_bytes));
    results_total(results, "spanned_bytes", count * settings->region_size);
    results_publish(results, &hottest.table, hottest.order, settings->top);
    results_publish(results, &all, order_by_keys(REGION_KEYS), NO_VALUE);
    free(title);
}

const struct analysis regions_analysis = {
    .name = "regions",
    .takes_samples = true,
    .is_default = true,
    .create = create,
    .scan = {.feed = feed},
    .publish = publish,
    .destroy = destroy,
};
