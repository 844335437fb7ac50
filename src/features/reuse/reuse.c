/* Exact LRU stack distances per thread, and the miss-ratio curve that follows from them.
 *
 * In a slice that starts inside a thread, only first touches are in doubt. They are set aside, and
 * replayed on the stack that the slices before it left, as in PARDA. */
#include "decode/steady.h"
#include "features/cache/settings.h"
#include "features/reuse/lru_stack.h"
#include "scan/analysis.h"
#include "trace/limitations.h"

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

enum { BINS = 65, LANES = 4, LOOKAHEAD = 24 };

/* A block's references are copied a few at a time, so up to that many too many. */
enum { COPIED = 4, GROUP = MOST_REFERENCES - MAX_BLOCK_REFERENCES };

/* The references of a block whose distance is not known in advance to be 0. */
struct listed_block {
    uint32_t first;
    uint16_t count;
    uint16_t sites;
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

    ARRAY(struct reference) listed; /* accesses lack their lines */
    ARRAY(struct listed_block) blocks;
    struct steady_finder steady;

    /* By distance. Neighbours count in different lanes, so that none waits for the one before. */
    uint64_t near_counts[LANES][LONGEST_GAP];
    struct u64_array sums; /* of distances, by account; they are charged at the thread's end */

    /* The references that wait for the stack. */
    size_t count;
    struct reference waiting[MOST_REFERENCES + COPIED];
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
    const struct cache_settings *model = features_settings(context->features, &cache_feature);
    const struct cache_geometry *caches = model->caches;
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
    free(reuse->listed.items);
    free(reuse->blocks.items);
    free(reuse->sums.items);
    free(reuse);
}

static struct listed_block list_block(struct reuse *reuse, const struct block *block)
{
    const struct instruction *instructions =
        reuse->context->code->instructions.items + block->first_instruction;
    struct listed_block listed = {.first = (uint32_t)reuse->listed.count};
    ARRAY_RESERVE(&reuse->listed, listed.first + block->instructions + block->sites + COPIED);
    struct reference *references = reuse->listed.items + listed.first;
    bool follows_fetch = false;
    uint64_t address = block->address;
    for (uint32_t i = 0; i < block->instructions; address += instructions[i++].length) {
        struct reference reference = {address >> reuse->line_bits, instructions[i].account, 1, 0};
        bool repeats = follows_fetch && references[listed.count - 1].line == reference.line;
        if (instructions[i].fetch == FETCH_NORMAL && reuse->has_instructions && !repeats) {
            references[listed.count++] = reference;
            follows_fetch = true;
        }
        for (uint32_t site = 0; site < instructions[i].sites; site++) {
            references[listed.count] = reference;
            references[listed.sites++].site_place = listed.count++;
            follows_fetch = false;
        }
    }
    reuse->listed.count += listed.count;
    return listed;
}

/* Catches up with the blocks and accounts that the code has gained. */
static void list_new_code(struct reuse *reuse)
{
    const struct code *code = reuse->context->code;
    for (size_t i = reuse->blocks.count; i < code->blocks.count; i++) {
        struct listed_block listed = list_block(reuse, &code->blocks.items[i]);
        ARRAY_PUSH(&reuse->blocks, listed);
    }
    while (reuse->sums.count < reuse->context->ledger->accounts.count)
        ARRAY_PUSH(&reuse->sums, 0);
}

static void begin_process(void *state)
{
    struct reuse *reuse = state;
    reuse->listed.count = reuse->blocks.count = 0;
}

static void begin_thread(void *state)
{
    struct reuse *reuse = state;
    lru_stack_free(&reuse->stack);
    reuse->is_continued = thread_is_continued(reuse->context);
}

static inline void charge_beyond_caches(struct reuse *reuse, const struct reference *reference,
                                        uint64_t distance)
{
    struct ledger *ledger = reuse->context->ledger;
    size_t first = reuse->first_metric;
    if (distance >= reuse->d1_lines)
        ledger_charge(ledger, reference->account, first + BEYOND_D1, reference->repeats);
    if (distance >= reuse->ll_lines)
        ledger_charge(ledger, reference->account, first + BEYOND_LL, reference->repeats);
}

static inline void count_far(struct reuse *reuse, const struct reference *reference,
                             uint64_t distance)
{
    reuse->bins[bit_width(distance)] += reference->repeats;
    uint64_t high = reuse->splits_sum ? distance >> LOW_BITS : 0;
    if (high > 0)
        ledger_charge(reuse->context->ledger, reference->account, reuse->first_metric + HIGH_SUM,
                      high * reference->repeats);
    reuse->sums.items[reference->account] += (distance - (high << LOW_BITS)) * reference->repeats;
    charge_beyond_caches(reuse, reference, distance);
}

static void count_first_touch(struct reuse *reuse, const struct reference *reference)
{
    if (reuse->is_continued)
        ARRAY_PUSH(&reuse->first_touches,
                   ((struct first_touch){reference->line, reference->account}));
    else
        ledger_charge(reuse->context->ledger, reference->account, reuse->first_metric + COLD, 1);
}

static inline void count_near(struct reuse *reuse, const uint8_t *distances)
{
    uint64_t *sums = reuse->sums.items;
    size_t count = reuse->count;
    for (size_t i = 0; i < count; i++) {
        uint64_t distance = distances[i];
        uint64_t repeats = reuse->waiting[i].repeats;
        sums[reuse->waiting[i].account] += distance * repeats;
        reuse->near_counts[i % LANES][distance] += repeats;
    }
    if (min_u64(reuse->d1_lines, reuse->ll_lines) < LONGEST_GAP)
        for (size_t i = 0; i < count; i++)
            charge_beyond_caches(reuse, &reuse->waiting[i], distances[i]);
}

static void charge_sum(struct reuse *reuse, uint32_t account)
{
    uint64_t *sum = &reuse->sums.items[account];
    if (*sum > 0)
        ledger_charge(reuse->context->ledger, account, reuse->first_metric + DISTANCE_SUM, *sum);
    *sum = 0;
}

HOT_LOOP static void run_group(struct reuse *reuse)
{
    struct distances distances;
    lru_stack_touch(&reuse->stack, reuse->waiting, reuse->count, &distances);
    count_near(reuse, distances.near);
    for (size_t i = 0; i < distances.stay_count; i++) {
        const struct reference *reference = &reuse->waiting[distances.starts[i]];
        if (distances.far[i] == FIRST_TOUCH)
            count_first_touch(reuse, reference);
        else
            count_far(reuse, reference, distances.far[i]);
    }
    reuse->count = 0;
}

/* Returns the execution's references, whose accesses still need their lines. */
static inline struct reference *add_execution(struct reuse *reuse, struct listed_block block)
{
    if (UNLIKELY(reuse->count >= GROUP))
        run_group(reuse);
    const struct reference *listed = reuse->listed.items + block.first;
    struct reference *added = reuse->waiting + reuse->count;
    reuse->count += block.count;
    size_t copied = 0;
    do {
        memcpy(added + copied, listed + copied, COPIED * sizeof *added);
        copied += COPIED;
    } while (copied < block.count);
    return added;
}

static inline void add_iteration(struct reuse *reuse, struct listed_block block,
                                 const uint64_t *starts, const uint64_t *strides,
                                 uint64_t iteration, uint16_t repeats)
{
    const struct reference *listed = reuse->listed.items + block.first;
    struct reference *added = add_execution(reuse, block);
    unsigned line_bits = reuse->line_bits;
    for (size_t i = 0; i < block.sites; i++)
        added[listed[i].site_place].line = (starts[i] + iteration * strides[i]) >> line_bits;
    for (size_t i = 0; repeats > 1 && i < block.count; i++)
        added[i].repeats = repeats;
}

HOT_LOOP static void add_loop(struct reuse *reuse, struct listed_block block,
                              const struct loop *loop, const uint64_t *starts)
{
    uint64_t crossings = 0;
    for (uint32_t i = 0; i < loop->sites; i++)
        crossings |= steady_crossings(&reuse->steady, starts[i], loop->strides[i]);
    for (uint64_t iteration = 0; iteration < loop->iterations; iteration++) {
        add_iteration(reuse, block, starts, loop->strides, iteration, 1);
        uint64_t steady =
            min_u64(steady_after(crossings, iteration), loop->iterations - iteration - 1);
        if (steady > 0)
            add_iteration(reuse, block, starts, loop->strides, iteration, (uint16_t)steady);
        iteration += steady;
    }
}

static inline void add_written_out(struct reuse *reuse, struct listed_block block,
                                   const uint64_t *addresses)
{
    const struct reference *listed = reuse->listed.items + block.first;
    struct reference *added = add_execution(reuse, block);
    unsigned line_bits = reuse->line_bits;
    for (size_t i = 0; i < block.sites; i++)
        added[listed[i].site_place].line = addresses[i] >> line_bits;
}

HOT_LOOP static void feed(void *state, struct batch *batch)
{
    enum { LAPS_AHEAD = 8 };
    struct reuse *reuse = state;
    list_new_code(reuse);
    const struct listed_block *blocks = reuse->blocks.items;
    size_t access = 0;
    size_t next_loop = 0;
    for (size_t i = 0; i < batch->lap_count; i++) {
        if (i + 2 * (size_t)LAPS_AHEAD < batch->lap_count) {
            const struct lap *ahead = &batch->laps[i + LAPS_AHEAD];
            __builtin_prefetch(&blocks[ahead[LAPS_AHEAD].block]);
            __builtin_prefetch(&reuse->listed.items[blocks[ahead->block].first]);
        }
        struct lap lap = batch->laps[i];
        struct listed_block block = blocks[lap.block];
        for (uint32_t left = lap.count, taken; left > 0;
             left -= taken, access += (size_t)taken * block.sites) {
            bool is_loop = next_loop < batch->loop_count &&
                           batch->loops[next_loop].first == access && block.sites > 0;
            taken = is_loop ? batch->loops[next_loop].iterations : 1;
            if (is_loop)
                add_loop(reuse, block, &batch->loops[next_loop++], batch->addresses + access);
            else
                add_written_out(reuse, block, batch->addresses + access);
        }
    }
    run_group(reuse);
}

static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    struct reuse *reuse = state;
    for (size_t i = 0; i < blocks; i++) {
        struct listed_block block = reuse->blocks.items[counts[i].block];
        for (size_t at = block.first; at < block.first + block.count; at++)
            charge_sum(reuse, reuse->listed.items[at].account);
    }
}

/* Hands on the older lines that this slice did not touch, below its own. The ranks of a thread do
 * this one after another, so nothing else is done here. */
static void send_stack(const struct reuse *reuse, const uint64_t *older, size_t older_count,
                       const struct u64_array *own)
{
    struct u64_array lines = {0};
    ARRAY_RESERVE(&lines, older_count + own->count);
    for (size_t i = 0; i < older_count; i++) {
        line_times_prefetch(&reuse->stack.times, older[min_u64(i + LOOKAHEAD, older_count - 1)]);
        if (line_times_get(&reuse->stack.times, older[i]) == 0)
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
        for (size_t i = 0; i < reuse->count; i++)
            reuse->waiting[i] =
                (struct reference){touches[first + i].line, touches[first + i].account, 1, 0};
        run_group(reuse);
    }
    FOR_EACH (const struct first_touch, touch, &reuse->first_touches)
        charge_sum(reuse, touch->account);
}

static const struct revisit *settle(void *state)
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
    return NULL;
}

/* References at distance 0 are not counted one by one: they are all the rest. */
static uint64_t count_references(const struct reuse *reuse)
{
    const uint64_t *totals = reuse->context->ledger->totals;
    return totals[METRIC_LOADS] + totals[METRIC_STORES] + totals[METRIC_PREFETCHES] +
           (reuse->has_instructions ? totals[METRIC_INSTRUCTIONS] : 0);
}

/* Once a window has touched as many lines as a cache holds, the gap before it no longer matters. */
static struct table add_doubts(struct table *curve, uint64_t gaps, uint64_t references)
{
    enum { LINES = 1 };
    const struct table_spec *spec = &tables[CURVE];
    char *columns = text_format("%s undecided", spec->columns);
    struct table wider = table_create(spec->name, spec->title, columns);
    FOR_ROWS (const uint64_t, row, curve) {
        uint64_t *copy = table_add(&wider, NULL);
        memcpy(copy, row, curve->width * sizeof *row);
        copy[curve->width] = min_u64(gaps * row[LINES], references);
    }
    free(columns);
    table_free(curve);
    return wider;
}

static void publish(void *state, struct publisher *publisher)
{
    struct reuse *reuse = state;
    const struct scan_settings *settings = reuse->context->settings;
    uint64_t references = count_references(reuse);
    uint64_t *bins = reuse->bins;
    for (size_t distance = 1; distance < LONGEST_GAP; distance++)
        for (size_t lane = 0; lane < LANES; lane++)
            bins[bit_width(distance)] += reuse->near_counts[lane][distance];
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
    uint64_t gaps = catalog_count_gaps(reuse->context->catalog);
    if (gaps > 0) {
        curve = add_doubts(&curve, gaps, references);
        publish_method(publisher,
                       "A reuse across a gap in the trace counts only the lines that were "
                       "traced. The miss-ratio curve's column `undecided` has the most "
                       "misses that this can add or hide.");
    }
    publish_from_root(publisher, &distances);
    publish_from_root(publisher, &curve);
    publish_method(publisher, "Reuse distances are per thread, over %s, in lines of %s.",
                   reuse->has_instructions ? "instructions and data" : "data",
                   format_size(settings->line_size).text);
}

static uint64_t memory_held(const void *state)
{
    const struct reuse *reuse = state;
    return line_times_bytes(&reuse->stack.times) +
           reuse->first_touches.count * sizeof(struct first_touch);
}

static const struct analysis analysis = {
    .needs_every_reference = true,
    .needs_order = true,
    .memory_remedy = "reuse keeps one thread's whole footprint on a rank, at up to 100 bytes a "
                     "line, so allow more memory, or raise --line-size",
    .memory_held = memory_held,
    .declare = declare,
    .create = create,
    .scan = {.begin_process = begin_process,
             .begin_thread = begin_thread,
             .feed = feed,
             .end_thread = end_thread},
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
