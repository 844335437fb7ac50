/* References per cache line, for instructions and for data. */
#include "decode/sweep.h"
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

struct histogram {
    const struct scan_context *context;
    unsigned line_bits;
    struct counter_map *counts[STREAM_COUNT]; /* by line */
    struct u32_array weights;                 /* by scatter of the batch */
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
    free(((struct histogram *)state)->weights.items);
    free(state);
}

static void begin_process(void *state)
{
    struct histogram *histogram = state;
    for (size_t stream = 0; stream < STREAM_COUNT; stream++)
        page_table_select(histogram->counts[stream]->dense, address_space(histogram->context));
}

__attribute__((noinline)) static void count_unusual_access(struct histogram *histogram,
                                                           const struct site *site,
                                                           uint64_t address, uint64_t amount)
{
    /* drmemtrace gives xsave the size 0, and counts such an access only inside a line. */
    if (site->size == 0 && address % histogram->context->settings->line_size == 0)
        return;
    enum stream stream = site->kind == ACCESS_CODE_PREFETCH ? STREAM_INSTRUCTIONS : STREAM_DATA;
    uint64_t first = address >> histogram->line_bits;
    uint64_t last = last_byte(address, site->size) >> histogram->line_bits;
    for (uint64_t further = 0; further <= last - first; further++)
        counter_map_put(histogram->counts[stream], first + further, amount);
}

/* What the loops over many accesses keep in registers. */
struct counting {
    struct histogram *histogram;
    const struct page_table *dense;
    unsigned line_bits;
    const struct site *site;
    uint64_t reach; /* to an access's last byte; so long that none is plain, if none can be */
};

static inline void select_site(struct counting *counting, const struct site *site)
{
    counting->site = site;
    counting->reach = site->kind == ACCESS_CODE_PREFETCH ? UINT32_MAX : site->size - 1;
}

/* NULL unless the access lies in one line of data, whose counter is at hand. */
static inline uint64_t *find_counter(const struct counting *counting, uint64_t address)
{
    uint64_t line = address >> counting->line_bits;
    bool is_plain = (address + counting->reach) >> counting->line_bits == line;
    return LIKELY(is_plain) ? page_table_peek(counting->dense, line) : NULL;
}

static inline void count_access(const struct counting *counting, uint64_t address, uint64_t amount)
{
    uint64_t *counter = find_counter(counting, address);
    if (LIKELY(counter))
        *counter += amount;
    else
        count_unusual_access(counting->histogram, counting->site, address, amount);
}

static inline void count_sweep_line(const struct counting *counting, const struct sweep *sweep,
                                    uint64_t line)
{
    uint64_t low = line << counting->line_bits;
    uint64_t high = low + ((UINT64_C(1) << counting->line_bits) - 1);
    uint64_t amount = counting->site->weight * sweep_count_touching(sweep, low, high);
    uint64_t *counter = page_table_peek(counting->dense, line);
    if (LIKELY(counter))
        *counter += amount;
    else
        counter_map_put(counting->histogram->counts[STREAM_DATA], line, amount);
}

/* For a stride that skips no line. If it divides the line, all but the outer lines count alike. */
static inline void count_sweep(const struct counting *counting, const struct sweep *sweep)
{
    uint64_t line = sweep->first >> counting->line_bits;
    uint64_t last = sweep_last_byte(sweep) >> counting->line_bits;
    uint64_t first_inner = ((sweep->first + sweep->reach) >> counting->line_bits) + 1;
    uint64_t inner_end = sweep_last_start(sweep) >> counting->line_bits;
    if (is_power_of_two(sweep->stride) && first_inner < inner_end) {
        for (; line < first_inner; line++)
            count_sweep_line(counting, sweep, line);
        uint64_t low = line << counting->line_bits;
        uint64_t high = ((line + 1) << counting->line_bits) - 1;
        counter_map_put_range(counting->histogram->counts[STREAM_DATA], line, inner_end - line,
                              counting->site->weight * sweep_count_touching(sweep, low, high));
        line = inner_end;
    }
    for (; line <= last; line++)
        count_sweep_line(counting, sweep, line);
}

static inline void count_run(const struct counting *counting, const struct run *run)
{
    const struct site *site = counting->site;
    struct sweep sweep;
    if (run->stride == 0) {
        count_access(counting, run->start, (uint64_t)site->weight * run->count);
    } else if (run->count >= SHORTEST_SWEEP && site->kind != ACCESS_CODE_PREFETCH &&
               sweep_of(run, site->size, &sweep) &&
               (sweep.stride - 1) >> counting->line_bits == 0) {
        count_sweep(counting, &sweep);
    } else {
        for (uint32_t i = 0; i < run->count; i++)
            count_access(counting, run->start + i * run->stride, site->weight);
    }
}

static inline void count_group(const struct counting *counting, uint64_t base,
                               const uint64_t *offsets, size_t count, uint64_t weight)
{
    uint64_t *counters[SCATTER_GROUP];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t *counter = find_counter(counting, base + offsets[i]);
        if (LIKELY(counter)) {
            __builtin_prefetch(counter, 1);
            counters[found++] = counter;
        } else {
            count_unusual_access(counting->histogram, counting->site, base + offsets[i], weight);
        }
    }
    for (size_t i = 0; i < found; i++)
        *counters[i] += weight;
}

static bool touches_data(const struct site *site)
{
    return site->size > 0 && site->kind != ACCESS_CODE_PREFETCH;
}

/* Scatters that touch the very same lines, such as the load and the store of an update, go as one.
 */
static const uint32_t *weigh_scatters(struct histogram *histogram, const struct batch *batch)
{
    const struct site *sites = histogram->context->code->sites.items;
    uint32_t *weights = ARRAY_RESERVE(&histogram->weights, batch->scatter_count);
    for (size_t i = 0; i < batch->scatter_count; i++) {
        const struct scatter *scatter = &batch->scatters[i];
        const struct scatter *original = scatter - scatter->original;
        const struct site *site = &sites[scatter->site];
        bool joins = touches_data(site) && touches_data(&sites[original->site]) &&
                     scatters_coincide(scatter, site->size, original, sites[original->site].size,
                                       UINT64_C(1) << histogram->line_bits);
        weights[i] = 0;
        weights[joins ? i - scatter->original : i] += site->weight;
    }
    return weights;
}

HOT_LOOP __attribute__((flatten)) static void count_lines(void *state, struct batch *batch)
{
    struct histogram *histogram = state;
    const struct site *sites = histogram->context->code->sites.items;
    struct counting counting = {.histogram = histogram,
                                .dense = histogram->counts[STREAM_DATA]->dense,
                                .line_bits = histogram->line_bits};
    for (const struct run *run = batch->runs, *end = run + batch->run_count; run < end; run++) {
        select_site(&counting, &sites[run->site]);
        count_run(&counting, run);
    }
    const uint32_t *weights = weigh_scatters(histogram, batch);
    for (size_t i = 0; i < batch->scatter_count; i++) {
        struct scatter scatter = batch->scatters[i];
        select_site(&counting, &sites[scatter.site]);
        for (uint32_t done = 0; weights[i] > 0 && done < scatter.count; done += SCATTER_GROUP)
            count_group(&counting, scatter.base, scatter.offsets + done,
                        min_u64(scatter.count - done, SCATTER_GROUP), weights[i]);
    }
    counter_map_tidy(histogram->counts[STREAM_DATA]);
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
    uint64_t least_count; /* that can still be among the top rows */
};

static void rank_line(void *context, struct counter line)
{
    struct ranking *ranking = context;
    struct top_rows *top = &ranking->top;
    ranking->lines++;
    if (line.value < ranking->least_count)
        return;
    top_rows_offer(top, (uint64_t[LINE_WIDTH]){ranking->stream, line.space,
                                               line.index << ranking->line_bits, line.value});
    if (top->has_cutoff && top->limit > 0)
        ranking->least_count = table_row(&top->table, top->limit - 1)[LINE_COUNT];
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
    .scan = {.begin_process = begin_process, .feed = count_lines, .end_thread = end_thread},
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
