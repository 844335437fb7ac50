/* References per cache line, for instructions and for data. */
#include "driver/result.h"
#include "scan/analysis.h"

#include <inttypes.h>

enum stream { STREAM_INSTRUCTIONS, STREAM_DATA, STREAM_COUNT };

enum { LINE_STREAM, LINE_PROCESS, LINE_ADDRESS, LINE_COUNT, LINE_MODULE, LINE_SYMBOL, LINE_WIDTH };

static const struct table_spec tables[] = {
    {"lines", "Hottest cache lines",
     "stream:label=instr|data process:id address:hex count module:module symbol:symbol=",
     TABLE_ON_PAGE | TABLE_IN_SUMMARY},
    {0},
};

/* Counters are found and prefetched this many at a time, and only then incremented. */
enum { GROUP = 256 };

struct histogram {
    const struct scan_context *context;
    unsigned line_bits;
    struct counter_map *counts[STREAM_COUNT]; /* by line */
    /* By site: below this offset in a line, an access is one plain count in that line. */
    uint32_t *offset_limits;
    uint64_t discarded; /* the counter of accesses that were counted some other way */
};

static void *create(const struct scan_context *context, const void *settings)
{
    (void)settings;
    struct histogram *histogram = allocate(1, sizeof *histogram);
    histogram->context = context;
    histogram->line_bits = log2_exact(context->settings->line_size);
    for (size_t stream = 0; stream < STREAM_COUNT; stream++)
        histogram->counts[stream] = counter_maps_add(context->counter_maps, COUNTERS_ADD);
    return histogram;
}

static void destroy(void *state)
{
    struct histogram *histogram = state;
    free(histogram->offset_limits);
    free(histogram);
}

static void begin_process(void *state)
{
    struct histogram *histogram = state;
    const struct code *code = histogram->context->code;
    uint64_t line_size = histogram->context->settings->line_size;
    histogram->offset_limits =
        reallocate(histogram->offset_limits, code->sites.count, sizeof(uint32_t));
    for (size_t i = 0; i < code->sites.count; i++) {
        const struct site *site = &code->sites.items[i];
        bool is_plain = site->weight == 1 && site->kind != ACCESS_CODE_PREFETCH && site->size > 0 &&
                        site->size <= line_size;
        histogram->offset_limits[i] = is_plain ? (uint32_t)(line_size - site->size + 1) : 0;
    }
    for (size_t stream = 0; stream < STREAM_COUNT; stream++)
        page_table_select(histogram->counts[stream]->dense, address_space(histogram->context));
}

__attribute__((noinline)) static uint64_t *
count_unusual_access(struct histogram *histogram, uint32_t site_number, uint64_t address)
{
    const struct site *site = &histogram->context->code->sites.items[site_number];
    /* drmemtrace gives xsave the size 0, and counts such an access only inside a line. */
    if (site->size == 0 && address % histogram->context->settings->line_size == 0)
        return &histogram->discarded;
    enum stream stream = site->kind == ACCESS_CODE_PREFETCH ? STREAM_INSTRUCTIONS : STREAM_DATA;
    uint64_t first = address >> histogram->line_bits;
    uint64_t last = last_byte(address, site->size) >> histogram->line_bits;
    for (uint64_t further = 0; further <= last - first; further++)
        counter_map_put(histogram->counts[stream], first + further, site->weight);
    return &histogram->discarded;
}

HOT_LOOP static void count_group(struct histogram *histogram, const uint32_t *sites,
                                 const uint64_t *addresses, size_t count)
{
    const uint32_t *offset_limits = histogram->offset_limits;
    const struct page_table *dense = histogram->counts[STREAM_DATA]->dense;
    unsigned line_bits = histogram->line_bits;
    uint32_t offset_mask = (UINT32_C(1) << line_bits) - 1;
    uint64_t *counters[GROUP];
    for (size_t i = 0; i < count; i++) {
        uint64_t address = addresses[i];
        bool is_plain = ((uint32_t)address & offset_mask) < offset_limits[sites[i]];
        uint64_t *counter = LIKELY(is_plain) ? page_table_peek(dense, address >> line_bits) : NULL;
        counters[i] =
            LIKELY(counter) ? counter : count_unusual_access(histogram, sites[i], address);
        __builtin_prefetch(counters[i], 1);
    }
    for (size_t i = 0; i < count; i++)
        ++*counters[i];
}

static void feed(void *state, struct batch *batch)
{
    struct histogram *histogram = state;
    for (size_t first = 0; first < batch->access_count; first += GROUP)
        count_group(histogram, batch->sites + first, batch->addresses + first,
                    min_u64(GROUP, batch->access_count - first));
    counter_map_tidy(histogram->counts[STREAM_DATA]);
    histogram->context->counter_maps->lookups += batch->access_count;
}

static void count_fetches(struct histogram *histogram, const struct block *block, uint64_t runs)
{
    const struct instruction *instructions =
        histogram->context->code->instructions.items + block->first_instruction;
    uint64_t address = block->address;
    for (uint32_t i = 0; i < block->instructions; address += instructions[i++].length) {
        if (instructions[i].fetch != FETCH_NORMAL)
            continue;
        uint64_t first = address >> histogram->line_bits;
        uint64_t last = last_byte(address, instructions[i].length) >> histogram->line_bits;
        for (uint64_t further = 0; further <= last - first; further++)
            counter_map_put(histogram->counts[STREAM_INSTRUCTIONS], first + further, runs);
    }
}

static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    struct histogram *histogram = state;
    for (size_t i = 0; i < blocks; i++)
        count_fetches(histogram, &histogram->context->code->blocks.items[counts[i].block],
                      counts[i].count);
    counter_map_tidy(histogram->counts[STREAM_INSTRUCTIONS]);
}

struct ranking {
    struct top_rows top;
    enum stream stream;
    unsigned line_bits;
    uint64_t lines;
};

static void rank_line(void *context, struct counter line)
{
    struct ranking *ranking = context;
    uint64_t row[LINE_WIDTH] = {ranking->stream, line.space, line.index << ranking->line_bits,
                                line.value};
    ranking->lines++;
    top_rows_offer(&ranking->top, row);
}

static void locate_line(const struct scan_context *context, uint64_t *row)
{
    /* A merged line belongs to no one process: take the first that has a module there. */
    uint32_t process = (uint32_t)row[LINE_PROCESS];
    size_t end =
        context->settings->merge_processes ? context->catalog->processes.count : process + 1;
    struct location location = {.module = MODULE_UNKNOWN};
    for (; process < end && location.module == MODULE_UNKNOWN; process++)
        location = catalog_locate(context->catalog, process, row[LINE_ADDRESS],
                                  row[LINE_STREAM] == STREAM_INSTRUCTIONS);
    location_to_cells(location, row + LINE_MODULE);
}

static void publish_stream(struct histogram *histogram, enum stream stream,
                           struct publisher *publisher)
{
    const struct scan_settings *settings = histogram->context->settings;
    char *title = text_format("%s of %s", tables->title, format_size(settings->line_size).text);
    char *columns = text_format("%s%" PRIu64, tables->columns, settings->line_size);
    struct ranking ranking = {
        .top = {.table = table_create(tables->name, title, columns),
                .order = order_by_largest(LINE_COUNT, LINE_COUNT),
                .limit = settings->top},
        .stream = stream,
        .line_bits = histogram->line_bits,
    };
    counter_map_reduce(histogram->counts[stream], publisher->team, rank_line, &ranking);
    top_rows_trim(&ranking.top);
    for (size_t row = 0; row < ranking.top.table.rows; row++)
        locate_line(histogram->context, table_row(&ranking.top.table, row));

    publish_total(publisher, stream == STREAM_DATA ? "dcache_lines" : "icache_lines",
                  team_sum(publisher->team, ranking.lines));
    publish_table(publisher, &ranking.top.table, ranking.top.order, settings->top);
    free(columns);
    free(title);
}

static void publish(void *state, struct publisher *publisher)
{
    struct histogram *histogram = state;
    publish_stream(histogram, STREAM_INSTRUCTIONS, publisher);
    publish_stream(histogram, STREAM_DATA, publisher);
}

static const struct analysis analysis = {
    .takes_samples = true,
    .is_default = true,
    .create = create,
    .scan = {.begin_process = begin_process, .feed = feed, .end_thread = end_thread},
    .publish = publish,
    .destroy = destroy,
};

static void summarize(const struct result *result, FILE *stream)
{
    uint64_t data_lines = result_total(result, "dcache_lines");
    if (data_lines == NO_VALUE)
        return;
    if (result_has_trace(result) && result_total(result, "instructions") > 0)
        fprintf(stream, "  %s instruction lines and %s data lines touched\n",
                format_count(result_total(result, "icache_lines")).text,
                format_count(data_lines).text);
    else
        fprintf(stream, "  %s data lines %s\n", format_count(data_lines).text,
                result_has_trace(result) ? "touched" : "sampled");
}

const struct feature histogram_feature = {
    .name = "histogram",
    .tables = tables,
    .analysis = &analysis,
    .summarize = summarize,
};
