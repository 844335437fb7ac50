/* Exact LRU stack distances per thread, and the miss-ratio curve that follows from them.
 *
 * In a slice that starts inside a thread, only first touches are in doubt. They are set aside, and
 * replayed on the stack that the slices before it left, as in PARDA. */
#include "decode/steady.h"
#include "features/cache/settings.h"
#include "features/reuse/lru_stack.h"
#include "scan/analysis.h"

#include <string.h>
#include <strings.h>

/* The feature's settings are one bool: whether instructions count too. */
static bool read_stream(void *field, const char *value, struct error *error)
{
    *(bool *)field = strcasecmp(value, "all") == 0;
    return *(bool *)field || strcasecmp(value, "data") == 0 ||
           FAIL_USAGE(error, "choose data or all");
}

static char *spell_stream(const void *field)
{
    return text_copy(*(const bool *)field ? "all" : "data");
}

static const struct option_spec options[] = {
    {"reuse", "data|all", "of data alone, or with instructions", "data", .read = read_stream,
     .spell = spell_stream, .settings_row = 6},
    {0},
};

enum { DISTANCES, CURVE };

static const struct table_spec tables[] = {
    [DISTANCES] = {"reuse", "Reuse distances, in lines", "low high count", 0},
    [CURVE] = {"miss_ratio_curve", "Miss-ratio curve of a fully associative LRU cache",
               "cache_size:bytes lines misses miss_ratio:real", TABLE_ON_PAGE},
    {0},
};

enum { COLD, DISTANCE_SUM, BEYOND_D1, BEYOND_LL, REUSE_METRIC_COUNT };

static const char *const metric_names[REUSE_METRIC_COUNT] = {
    "cold_accesses", "reuse_distance_sum", "reuses_beyond_d1", "reuses_beyond_ll"};

/* A distance is below 2^31, so the sum of fewer references than this fits in a count. A longer run
 * counts the distances' high and low bits apart. */
#define MOST_SUMMED_REFERENCES (UINT64_C(1) << 33)
enum { LOW_BITS = 16, HIGH_SUM = REUSE_METRIC_COUNT };

enum { BINS = 65, GROUP = 4096, LOOKAHEAD = 24 };

/* A reference of a block whose distance is not known in advance to be 0. */
struct event {
    uint64_t line; /* of a fetch */
    uint32_t account;
    uint32_t is_access;
};

struct event_range {
    uint32_t first;
    uint32_t count;
};

struct first_touch {
    uint64_t line;
    uint32_t account;
};

struct reuse {
    const struct scan_context *context;
    size_t first_metric;
    bool has_instructions;
    bool splits_sum;
    unsigned line_bits;
    uint64_t d1_lines;
    uint64_t ll_lines;
    uint64_t bins[BINS]; /* bin 0 is filled in at the end */

    struct lru_stack stack;
    bool is_continued;
    ARRAY(struct first_touch) first_touches;

    ARRAY(struct event) events;
    ARRAY(struct event_range) block_events;
    struct steady_finder steady;

    /* The references that wait for the stack. */
    size_t count;
    uint64_t lines[GROUP + MAX_BLOCK_REFERENCES + LOOKAHEAD];
    uint32_t accounts[GROUP + MAX_BLOCK_REFERENCES];
    uint32_t repeats[GROUP + MAX_BLOCK_REFERENCES]; /* how many each stands for */
};

static bool sum_could_wrap(const struct catalog *catalog, bool has_instructions)
{
    const struct amounts *all = &catalog->amounts;
    uint64_t references = all->addresses + (has_instructions ? all->instructions : 0);
    return references >= MOST_SUMMED_REFERENCES;
}

static void declare(struct ledger *ledger, const void *settings)
{
    bool has_instructions = *(const bool *)settings;
    bool splits_sum = sum_could_wrap(ledger->catalog, has_instructions);
    for (size_t i = 0; i < REUSE_METRIC_COUNT; i++) {
        bool is_split = splits_sum && i == DISTANCE_SUM;
        ledger_declare(ledger, (struct metric_spec){.name = is_split ? "reuse_distance_low"
                                                                     : metric_names[i]});
    }
    if (splits_sum) {
        ledger_declare(ledger, (struct metric_spec){.name = "reuse_distance_high"});
        ledger_declare(ledger, (struct metric_spec){
                                   metric_names[DISTANCE_SUM],
                                   .formula = "65536 * reuse_distance_high + reuse_distance_low"});
    }
    char *mean = text_format("reuse_distance_sum / (%sloads + stores + prefetches - cold_accesses)",
                             has_instructions ? "instructions + " : "");
    ledger_declare(ledger, (struct metric_spec){"mean_reuse_distance", .formula = mean});
    free(mean);
}

static void *create(const struct scan_context *context, const void *settings)
{
    const struct cache_geometry *caches = features_settings(context->features, &cache_feature);
    struct reuse *reuse = allocate(1, sizeof *reuse);
    reuse->context = context;
    reuse->first_metric = ledger_metric(context->ledger, metric_names[0]);
    reuse->has_instructions = *(const bool *)settings;
    reuse->splits_sum = sum_could_wrap(context->catalog, reuse->has_instructions);
    reuse->line_bits = log2_exact(context->settings->line_size);
    reuse->steady.line_size = context->settings->line_size;
    reuse->d1_lines = max_u64(caches[CACHE_D1].size >> reuse->line_bits, 1);
    reuse->ll_lines = max_u64(caches[CACHE_LL].size >> reuse->line_bits, 1);
    return reuse;
}

static void destroy(void *state)
{
    struct reuse *reuse = state;
    lru_stack_free(&reuse->stack);
    free(reuse->first_touches.items);
    free(reuse->events.items);
    free(reuse->block_events.items);
    free(reuse);
}

static struct event_range list_events(struct reuse *reuse, const struct block *block)
{
    const struct instruction *instructions =
        reuse->context->code->instructions.items + block->first_instruction;
    size_t first = reuse->events.count;
    uint64_t address = block->address;
    for (uint32_t i = 0; i < block->instructions; address += instructions[i++].length) {
        struct event fetch = {address >> reuse->line_bits, instructions[i].account, false};
        const struct event *last = reuse->events.count > first ? ARRAY_LAST(&reuse->events) : NULL;
        bool repeats = last && !last->is_access && last->line == fetch.line;
        if (instructions[i].fetch == FETCH_NORMAL && reuse->has_instructions && !repeats)
            ARRAY_PUSH(&reuse->events, fetch);
        for (uint32_t site = 0; site < instructions[i].sites; site++)
            ARRAY_PUSH(&reuse->events, ((struct event){0, instructions[i].account, true}));
    }
    return (struct event_range){(uint32_t)first, (uint32_t)(reuse->events.count - first)};
}

static void begin_process(void *state)
{
    struct reuse *reuse = state;
    reuse->events.count = reuse->block_events.count = 0;
}

static void begin_thread(void *state)
{
    struct reuse *reuse = state;
    lru_stack_free(&reuse->stack);
    reuse->is_continued = thread_is_continued(reuse->context);
}

static inline void count_distance(struct reuse *reuse, uint32_t account, uint64_t distance,
                                  uint64_t repeats)
{
    struct ledger *ledger = reuse->context->ledger;
    if (UNLIKELY(distance == FIRST_TOUCH)) {
        ledger_charge(ledger, account, reuse->first_metric + COLD, 1);
        return;
    }
    reuse->bins[bit_width(distance)] += repeats;
    uint64_t high = reuse->splits_sum ? distance >> LOW_BITS : 0;
    if (high > 0)
        ledger_charge(ledger, account, reuse->first_metric + HIGH_SUM, high * repeats);
    ledger_charge(ledger, account, reuse->first_metric + DISTANCE_SUM,
                  (distance - (high << LOW_BITS)) * repeats);
    if (distance >= reuse->d1_lines)
        ledger_charge(ledger, account, reuse->first_metric + BEYOND_D1, repeats);
    if (distance >= reuse->ll_lines)
        ledger_charge(ledger, account, reuse->first_metric + BEYOND_LL, repeats);
}

HOT_LOOP static void run_group(struct reuse *reuse)
{
    enum { CACHED_ENTRIES = 1 << 15 };
    struct lru_stack *stack = &reuse->stack;
    bool is_large = stack->times.capacity > CACHED_ENTRIES;
    for (size_t i = 0, count = reuse->count; i < count; i++) {
        if (is_large)
            pair_map_prefetch(&stack->times, 0, reuse->lines[i + LOOKAHEAD]);
        uint64_t distance = lru_stack_touch(stack, reuse->lines[i]);
        if (UNLIKELY(distance == FIRST_TOUCH && reuse->is_continued))
            ARRAY_PUSH(&reuse->first_touches,
                       ((struct first_touch){reuse->lines[i], reuse->accounts[i]}));
        else if (distance > 0)
            count_distance(reuse, reuse->accounts[i], distance, reuse->repeats[i]);
    }
    reuse->count = 0;
}

static inline void add_execution(struct reuse *reuse, struct event_range range,
                                 const uint64_t *address, uint32_t repeats)
{
    const struct event *event = reuse->events.items + range.first;
    size_t at = reuse->count;
    for (const struct event *end = event + range.count; event < end; event++, at++) {
        reuse->lines[at] = event->is_access ? *address++ >> reuse->line_bits : event->line;
        reuse->accounts[at] = event->account;
        reuse->repeats[at] = repeats;
    }
    reuse->count = at;
    if (at >= GROUP)
        run_group(reuse);
}

static inline void add_loop(struct reuse *reuse, struct event_range range, const struct loop *loop,
                            const uint64_t *starts)
{
    uint64_t crossings = 0;
    for (uint32_t i = 0; i < loop->sites; i++)
        crossings |= steady_crossings(&reuse->steady, starts[i], loop->strides[i]);
    for (uint64_t iteration = 0; iteration < loop->iterations; iteration++) {
        uint64_t addresses[MAX_BLOCK_REFERENCES];
        for (uint32_t i = 0; i < loop->sites; i++)
            addresses[i] = starts[i] + iteration * loop->strides[i];
        add_execution(reuse, range, addresses, 1);
        uint64_t steady =
            min_u64(steady_after(crossings, iteration), loop->iterations - iteration - 1);
        if (steady > 0)
            add_execution(reuse, range, addresses, (uint32_t)steady);
        iteration += steady;
    }
}

HOT_LOOP static void feed(void *state, struct batch *batch)
{
    struct reuse *reuse = state;
    const struct code *code = reuse->context->code;
    for (size_t i = reuse->block_events.count; i < code->blocks.count; i++)
        ARRAY_PUSH(&reuse->block_events, list_events(reuse, &code->blocks.items[i]));

    size_t access = 0;
    size_t next_loop = 0;
    for (size_t i = 0; i < batch->lap_count; i++) {
        struct lap lap = batch->laps[i];
        struct event_range range = reuse->block_events.items[lap.block];
        uint32_t sites = code->blocks.items[lap.block].sites;
        for (uint32_t left = lap.count, taken; left > 0;
             left -= taken, access += (size_t)taken * sites) {
            bool is_loop = sites > 0 && next_loop < batch->loop_count &&
                           batch->loops[next_loop].first == access;
            taken = is_loop ? batch->loops[next_loop].iterations : 1;
            if (is_loop)
                add_loop(reuse, range, &batch->loops[next_loop++], batch->addresses + access);
            else
                add_execution(reuse, range, batch->addresses + access, 1);
        }
    }
    run_group(reuse);
}

/* Hands on the older lines that this slice did not touch, below its own. The ranks of a thread do
 * this one after another, so nothing else is done here. */
static void send_stack(const struct reuse *reuse, const uint64_t *older, size_t older_count,
                       const struct u64_array *own)
{
    struct u64_array lines = {0};
    ARRAY_RESERVE(&lines, older_count + own->count);
    for (size_t i = 0; i < older_count; i++) {
        pair_map_prefetch(&reuse->stack.times, 0, older[min_u64(i + LOOKAHEAD, older_count - 1)]);
        if (!lru_stack_holds(&reuse->stack, older[i]))
            lines.items[lines.count++] = older[i];
    }
    memcpy(lines.items + lines.count, own->items, own->count * sizeof *own->items);
    team_send(reuse->context->team, reuse->context->next_rank, lines.items,
              (lines.count + own->count) * sizeof *lines.items);
    free(lines.items);
}

static void replay_first_touches(struct reuse *reuse)
{
    const struct first_touch *touches = reuse->first_touches.items;
    ledger_select_thread(reuse->context->ledger, reuse->context->first_thread);
    reuse->is_continued = false;
    for (size_t first = 0; first < reuse->first_touches.count; first += GROUP) {
        reuse->count = min_u64(GROUP, reuse->first_touches.count - first);
        for (size_t i = 0; i < reuse->count; i++) {
            reuse->lines[i] = touches[first + i].line;
            reuse->accounts[i] = touches[first + i].account;
            reuse->repeats[i] = 1;
        }
        run_group(reuse);
    }
}

static bool settle(void *state)
{
    struct reuse *reuse = state;
    const struct scan_context *context = reuse->context;
    struct u64_array own = {0};
    if (context->next_rank != NO_INDEX)
        lru_stack_export(&reuse->stack, &own);
    struct buffer received = {0};
    if (context->previous_rank != NO_INDEX)
        team_receive(context->team, context->previous_rank, &received);
    const uint64_t *older = (const void *)received.items;
    size_t older_count = received.count / sizeof *older;
    if (context->next_rank != NO_INDEX)
        send_stack(reuse, older, slice_only_continues(context) ? older_count : 0, &own);
    free(own.items);
    lru_stack_free(&reuse->stack);
    if (reuse->first_touches.count > 0) {
        reuse->stack = lru_stack_import(older, older_count);
        replay_first_touches(reuse);
        lru_stack_free(&reuse->stack);
    }
    free(received.items);
    return false;
}

/* References at distance 0 are not counted one by one: they are all the rest. */
static uint64_t count_references(const struct reuse *reuse)
{
    const uint64_t *totals = reuse->context->ledger->totals;
    return totals[METRIC_LOADS] + totals[METRIC_STORES] + totals[METRIC_PREFETCHES] +
           (reuse->has_instructions ? totals[METRIC_INSTRUCTIONS] : 0);
}

static void publish(void *state, struct publisher *publisher)
{
    struct reuse *reuse = state;
    const struct scan_settings *settings = reuse->context->settings;
    uint64_t references = count_references(reuse);
    uint64_t *bins = reuse->bins;
    team_combine(publisher->team, bins, BINS, TEAM_SUM);
    bins[0] = references - reuse->context->ledger->totals[reuse->first_metric + COLD];
    size_t used = 1;
    for (size_t bin = 1; bin < BINS; bin++) {
        bins[0] -= bins[bin];
        used = bins[bin] ? bin + 1 : used;
    }
    struct table distances = table_from(&tables[DISTANCES]);
    struct table curve = table_from(&tables[CURVE]);
    uint64_t misses = references;
    for (size_t bin = 0; bin < used; bin++) {
        uint64_t lines = UINT64_C(1) << bin;
        misses -= bins[bin];
        double ratio = references ? (double)misses / (double)references : 0;
        table_add(&distances, (uint64_t[]){lines / 2, lines - 1, bins[bin]});
        table_add(&curve,
                  (uint64_t[]){lines * settings->line_size, lines, misses, cell_from_real(ratio)});
    }
    publish_from_root(publisher, &distances);
    publish_from_root(publisher, &curve);
    publish_note(publisher, "Reuse distances are per thread, over %s, in lines of %s.",
                 reuse->has_instructions ? "instructions and data" : "data",
                 format_size(settings->line_size).text);
}

static uint64_t memory_held(const void *state)
{
    const struct reuse *reuse = state;
    return pair_map_bytes(&reuse->stack.times) +
           reuse->first_touches.count * sizeof(struct first_touch);
}

static const struct analysis analysis = {
    .needs_every_reference = true,
    .needs_order = true,
    .memory_remedy = "reuse keeps one thread's whole footprint on a rank, at about 100 bytes a "
                     "line, so allow more memory, or raise --line-size",
    .memory_held = memory_held,
    .declare = declare,
    .create = create,
    .scan = {.begin_process = begin_process, .begin_thread = begin_thread, .feed = feed},
    .settle = settle,
    .publish = publish,
    .destroy = destroy,
};

const struct feature reuse_feature = {
    .name = "reuse",
    .options = options,
    .settings_size = sizeof(bool),
    .tables = tables,
    .analysis = &analysis,
};
