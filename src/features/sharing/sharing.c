/* Lines that one thread writes and another touches: false sharing if their bytes are disjoint. The
 * scan finds the candidates, a second pass their uses, and a third the code of the top lines. */
#include "features/sharing/candidates.h"
#include "features/sharing/detail.h"
#include "features/sharing/pieces.h"
#include "features/sharing/sharers.h"
#include "features/sharing/uses.h"
#include "team/mailbox.h"

#include <inttypes.h>
#include <string.h>

struct sharing {
    const struct scan_context *context;
    struct candidates candidates;
    size_t mask_words;
    struct table uses;
    size_t first_use; /* of the current thread */
    struct pair_map use_numbers;
    uint64_t time;   /* of the current batch */
    uint64_t *lives; /* by thread: its first and last time, or zeros */
    struct table shared;
    struct sharing_detail detail;
};

static const char *obstacle(const struct catalog *catalog, const struct scan_settings *settings)
{
    (void)catalog;
    return settings->line_size > LARGEST_LINE ? "it takes a --line-size of at most 4K" : NULL;
}

/* The helper threads of MPI do not count. */
static bool has_recorded_workers(const struct catalog *catalog)
{
    enum { LEAST_SHARE = 20 };
    FOR_EACH (const struct catalog_process, process, &catalog->processes) {
        uint64_t all = 0;
        uint64_t busiest = 0;
        for (uint32_t i = 0; i < process->threads; i++) {
            uint64_t accesses = catalog->threads.items[process->first_thread + i].amounts.addresses;
            all += accesses;
            busiest = max_u64(busiest, accesses);
        }
        if (process->flags & PROCESS_HAS_HEAP && all - busiest > all / LEAST_SHARE)
            return true;
    }
    return false;
}

static struct table create_uses(size_t mask_words)
{
    char *columns = text_copy("process address first thread last reads writes hot");
    for (size_t i = 0; i < mask_words; i++)
        text_append(&columns, " touched written touched written");
    struct table uses = table_create("", "", columns);
    free(columns);
    return uses;
}

static void *create(const struct scan_context *context, const void *settings)
{
    const struct table_spec *spec = &sharing_tables[SHARED_LINES];
    struct sharing *sharing = allocate(1, sizeof *sharing);
    char *columns = text_format("%s%" PRIu64, spec->columns, context->settings->line_size);
    sharing->context = context;
    candidates_open(&sharing->candidates, context, *(const uint64_t *)settings);
    sharing->mask_words = (context->settings->line_size + 63) / 64;
    sharing->uses = create_uses(sharing->mask_words);
    sharing->lives = allocate(2 * context->catalog->threads.count, sizeof *sharing->lives);
    sharing->shared = table_create(spec->name, spec->title, columns);
    sharing->detail = sharing_detail_create(context, *(const uint64_t *)settings);
    free(columns);
    return sharing;
}

static void destroy(void *state)
{
    struct sharing *sharing = state;
    candidates_close(&sharing->candidates);
    table_free(&sharing->uses);
    table_free(&sharing->shared);
    free(sharing->lives);
    pair_map_free(&sharing->use_numbers);
    sharing_detail_free(&sharing->detail);
    free(sharing);
}

static void begin_thread(void *state)
{
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    if (thread_is_continued(context))
        return;
    struct thread_clock clock = thread_clock_open(context->events, context->thread);
    uint64_t *life = sharing->lives + 2 * (size_t)context->thread;
    life[0] = catalog_nanoseconds(context->catalog, context->process, clock.next_time);
    thread_clock_pass(&clock, NO_VALUE);
    life[1] = catalog_nanoseconds(context->catalog, context->process, clock.time);
    thread_clock_close(&clock);
}

static void feed_candidates(void *state, struct batch *batch)
{
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    if (context->catalog->processes.items[context->process].threads > 1)
        candidates_feed(&sharing->candidates, batch);
}

static void end_candidates(void *state, const struct block_count *counts, size_t blocks)
{
    (void)counts, (void)blocks;
    candidates_end_thread(&((struct sharing *)state)->candidates);
}

static void add_to_use(struct sharing *sharing, enum access_kind kind, struct line_piece piece,
                       uint64_t accesses, bool is_hot)
{
    const struct scan_context *context = sharing->context;
    size_t number = sharing->first_use + pair_map_number(&sharing->use_numbers, 0, piece.line);
    if (number == sharing->uses.rows)
        memcpy(table_add(&sharing->uses, NULL),
               (uint64_t[]){context->process, piece.line, sharing->time, context->thread},
               USE_LAST_TIME * sizeof(uint64_t));
    uint64_t *use = table_row(&sharing->uses, number);
    uint64_t reads = kind != ACCESS_STORE ? accesses : 0;
    uint64_t writes = kind != ACCESS_LOAD ? accesses : 0;
    use[USE_FIRST_TIME] = min_u64(use[USE_FIRST_TIME], sharing->time);
    use[USE_LAST_TIME] = max_u64(use[USE_LAST_TIME], sharing->time);
    use[USE_READS] += reads;
    use[USE_WRITES] += writes;
    use[USE_HOT] += is_hot ? reads + writes : 0;
    for (uint64_t word = piece.first_byte / 64; word <= piece.last_byte / 64; word++) {
        uint64_t *masks = use + USE_MASKS + word * MASK_COUNT;
        uint64_t bytes = bit_range(max_u64(piece.first_byte, word * 64) % 64,
                                   min_u64(piece.last_byte - word * 64, 63));
        masks[MASK_TOUCHED] |= bytes;
        masks[MASK_WRITTEN] |= writes ? bytes : 0;
        masks[MASK_HOT_TOUCHED] |= is_hot ? bytes : 0;
        masks[MASK_HOT_WRITTEN] |= is_hot && writes ? bytes : 0;
    }
}

static inline void count_piece(void *state, enum access_kind kind, struct line_piece piece,
                               uint64_t accesses, bool is_hot)
{
    struct sharing *sharing = state;
    if (candidates_hold(&sharing->candidates, piece.line))
        add_to_use(sharing, kind, piece, accesses, is_hot);
}

static void feed_uses(void *state, struct batch *batch)
{
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    sharing->time = batch->time;
    visit_pieces((struct piece_visitor){count_piece, sharing, context->settings->line_size},
                 context->code, batch);
}

static bool contends(const struct sharing *sharing, const uint64_t *use)
{
    return use_accesses(use) >= sharing->detail.minimum;
}

/* Of a thread that lies wholly in this slice, the uses that do not contend can go at once. */
static void end_uses(void *state, const struct block_count *counts, size_t blocks)
{
    (void)counts, (void)blocks;
    struct sharing *sharing = state;
    struct table *uses = &sharing->uses;
    bool is_whole = thread_is_whole(sharing->context);
    size_t kept = sharing->first_use;
    for (size_t i = kept; i < uses->rows; i++)
        if (!is_whole || contends(sharing, table_row(uses, i)))
            memmove(table_row(uses, kept++), table_row(uses, i), uses->width * sizeof(uint64_t));
    sharing->first_use = uses->rows = kept;
    pair_map_free(&sharing->use_numbers);
}

static void receive_use(void *receiver, const uint64_t *row)
{
    struct sharing *sharing = receiver;
    size_t number = pair_map_number(&sharing->use_numbers, row[USE_THREAD], row[USE_ADDRESS]);
    if (number == sharing->uses.rows) {
        table_add(&sharing->uses, row);
        return;
    }
    uint64_t *use = table_row(&sharing->uses, number);
    use[USE_FIRST_TIME] = min_u64(use[USE_FIRST_TIME], row[USE_FIRST_TIME]);
    use[USE_LAST_TIME] = max_u64(use[USE_LAST_TIME], row[USE_LAST_TIME]);
    for (size_t i = USE_READS; i < USE_MASKS; i++)
        use[i] += row[i];
    for (size_t i = USE_MASKS; i < sharing->uses.width; i++)
        use[i] |= row[i];
}

static void hand_to_owners(struct sharing *sharing)
{
    const struct team *team = sharing->context->team;
    struct table local = sharing->uses;
    sharing->uses = create_uses(sharing->mask_words);
    struct mailbox mailbox = mailbox_open(team, local.width, receive_use, sharing);
    for (size_t i = 0; i < local.rows; i++) {
        const uint64_t *use = table_row(&local, i);
        mailbox_post(&mailbox, team_owner(team, use[USE_PROCESS], use[USE_ADDRESS]), use);
    }
    mailbox_close(&mailbox);
    table_free(&local);
    pair_map_free(&sharing->use_numbers);
}

/* Keeps the uses that contend, and widens their periods: recording holds threads up, each at its
 * own moments. But no period reaches beyond its thread's life. */
static void prepare_uses(struct sharing *sharing)
{
    enum { SLACK_NANOSECONDS = 50000000 };
    const struct scan_context *context = sharing->context;
    struct table *uses = &sharing->uses;
    team_combine(context->team, sharing->lives, 2 * context->catalog->threads.count, TEAM_MAX);
    size_t kept = 0;
    FOR_ROWS (uint64_t, use, uses) {
        const uint64_t *life = sharing->lives + 2 * use[USE_THREAD];
        use[USE_FIRST_TIME] =
            max_u64(use[USE_FIRST_TIME], life[0] + SLACK_NANOSECONDS) - SLACK_NANOSECONDS;
        use[USE_LAST_TIME] =
            max_u64(min_u64(use[USE_LAST_TIME] + SLACK_NANOSECONDS, life[1]), use[USE_FIRST_TIME]);
        if (contends(sharing, use))
            memmove(table_row(uses, kept++), use, uses->width * sizeof *use);
    }
    uses->rows = kept;
}

/* Threads that divide an array have a line in common at each border, which they pass at different
 * moments. Where there is a clock, a falsely shared line must matter, alone or with the others. */
static void drop_trifles(struct sharing *sharing)
{
    enum { LEAST_ALONE = 10000, LEAST_TOGETHER = 10 };
    const struct catalog *catalog = sharing->context->catalog;
    uint64_t *accesses = allocate(2 * catalog->processes.count, sizeof *accesses);
    uint64_t *transfers = accesses + catalog->processes.count;
    for (size_t i = 0; i < catalog->threads.count; i++)
        if (sharing->lives[2 * i + 1] > 0)
            accesses[catalog->threads.items[i].process] +=
                catalog->threads.items[i].amounts.addresses;
    FOR_ROWS (const uint64_t, line, &sharing->shared)
        transfers[line[SHARING_PROCESS]] += line[SHARING_KIND] ? 0 : line[SHARING_CONTENTION];
    team_combine(sharing->context->team, transfers, catalog->processes.count, TEAM_SUM);
    size_t kept = 0;
    FOR_ROWS (const uint64_t, line, &sharing->shared) {
        uint64_t all = accesses[line[SHARING_PROCESS]];
        if (line[SHARING_KIND] || line[SHARING_CONTENTION] >= all / LEAST_ALONE ||
            transfers[line[SHARING_PROCESS]] >= all / LEAST_TOGETHER)
            memmove(table_row(&sharing->shared, kept++), line, SHARING_WIDTH * sizeof *line);
    }
    sharing->shared.rows = kept;
    free(accesses);
}

static void classify_line(struct sharing *sharing, size_t first_use, size_t end_use)
{
    const uint64_t *first = table_row(&sharing->uses, first_use);
    uint64_t row[SHARING_WIDTH] = {first[USE_PROCESS], first[USE_ADDRESS]};
    judge_line(&sharing->uses, first_use, end_use, row);
    if (row[SHARING_CONTENTION] == 0)
        return;
    location_to_cells(catalog_locate(sharing->context->catalog, (uint32_t)row[SHARING_PROCESS],
                                     row[SHARING_ADDRESS], false),
                      row + SHARING_MODULE);
    table_add(&sharing->shared, row);
}

static struct row_order by_contention(void)
{
    return order_by_largest(SHARING_CONTENTION, SHARING_KIND);
}

static bool has_top_lines(const void *state, uint32_t process)
{
    return pair_map_get(&((const struct sharing *)state)->detail.processes, process, 0) != 0;
}

static void begin_detail_process(void *state)
{
    object_map_begin_process(&((struct sharing *)state)->detail.map);
}

static void begin_detail_thread(void *state)
{
    object_map_begin_thread(&((struct sharing *)state)->detail.map);
}

static void feed_detail(void *state, struct batch *batch)
{
    batch_unroll(batch);
    sharing_detail_feed(&((struct sharing *)state)->detail, batch);
}

static const struct revisit detail_pass = {
    .needs_order = true,
    .takes = has_top_lines,
    .pass = {begin_detail_process, begin_detail_thread, feed_detail, NULL},
};

static const struct revisit *settle_uses(void *state)
{
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    struct table *uses = &sharing->uses;
    if (context->team->size > 1)
        hand_to_owners(sharing);
    prepare_uses(sharing);
    struct row_order by_line = order_by_keys(USE_FIRST_TIME);
    table_sort(uses, order_by_keys(USE_LAST_TIME));
    for (size_t first = 0, end = 1; end <= uses->rows; end++) {
        if (end < uses->rows &&
            !compare_rows(by_line, table_row(uses, first), table_row(uses, end)))
            continue;
        if (end - first > 1)
            classify_line(sharing, first, end);
        first = end;
    }
    table_free(uses);
    drop_trifles(sharing);

    struct top_rows top = {
        .table = table_create("", "", sharing->shared.declaration),
        .order = by_contention(),
        .limit = context->settings->top,
    };
    for (size_t i = 0; i < sharing->shared.rows; i++)
        top_rows_offer(&top, table_row(&sharing->shared, i));
    top_rows_share(context->team, &top);
    sharing_detail_watch(&sharing->detail, &top.table);
    table_free(&top.table);
    return sharing->detail.lines.count > 0 ? &detail_pass : NULL;
}

static bool has_candidates(const void *state, uint32_t process)
{
    return candidates_lie_in(&((const struct sharing *)state)->candidates, process);
}

static const struct revisit uses_pass = {
    .takes = has_candidates,
    .pass = {.feed = feed_uses, .end_thread = end_uses},
    .settle = settle_uses,
};

static const struct revisit *settle_candidates(void *state)
{
    return candidates_settle(&((struct sharing *)state)->candidates) ? &uses_pass : NULL;
}

static uint64_t memory_held(const void *state)
{
    const struct sharing *sharing = state;
    return candidates_bytes(&sharing->candidates) + table_bytes(&sharing->uses) +
           pair_map_bytes(&sharing->use_numbers);
}

static void publish(void *state, struct publisher *publisher)
{
    struct sharing *sharing = state;
    publish_total(publisher, "shared_lines", team_sum(publisher->team, sharing->shared.rows));
    uint64_t transfers[2] = {0}; /* by kind */
    FOR_ROWS (const uint64_t, line, &sharing->shared)
        transfers[line[SHARING_KIND]] += line[SHARING_CONTENTION];
    publish_total(publisher, "false_sharing", team_sum(publisher->team, transfers[0]));
    publish_total(publisher, "true_sharing", team_sum(publisher->team, transfers[1]));
    publish_table(publisher, &sharing->shared, by_contention(), NO_VALUE);
    sharing_detail_publish(&sharing->detail, publisher);
}

static const struct analysis analysis = {
    .is_default_for = has_recorded_workers,
    .needs_objects = true,
    .memory_remedy = "sharing keeps about 200 bytes for each thread's use of a line that several "
                     "use, so allow more memory, or leave sharing out of -a",
    .memory_held = memory_held,
    .obstacle = obstacle,
    .create = create,
    .scan = {.begin_thread = begin_thread, .feed = feed_candidates, .end_thread = end_candidates},
    .settle = settle_candidates,
    .publish = publish,
    .destroy = destroy,
};

static const struct option_spec options[] = {
    {"sharing-min", "N", "accesses that make a thread contend for a line", "16",
     .read = option_count, .spell = spell_count, .settings_row = 5},
    {0},
};

const struct feature sharing_feature = {
    .name = "sharing",
    .options = options,
    .settings_size = sizeof(uint64_t),
    .tables = sharing_tables,
    .analysis = &analysis,
    .conclude = result_add_sharers,
};
