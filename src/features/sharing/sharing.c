/* Lines that one thread writes and another touches: false sharing if their bytes are disjoint. */
#include "decode/sweep.h"
#include "features/sharing/detail.h"
#include "features/sharing/sharers.h"
#include "team/mailbox.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_LINE = 4096, MOST_MASK_WORDS = LARGEST_LINE / 64 };

/* One thread's use of one line. The masks of the bytes touched and written follow, word by word. */
enum { USE_PROCESS, USE_ADDRESS, USE_THREAD, USE_READS, USE_WRITES, USE_MASKS };
enum { MASK_TOUCHED, MASK_WRITTEN, MASK_COUNT };

struct sharing {
    const struct scan_context *context;
    size_t mask_words;
    struct table uses;
    size_t first_use; /* of the current thread */
    struct pair_map use_numbers;
    struct table shared;
    struct sharing_detail detail;
};

static const char *obstacle(const struct catalog *catalog, const struct scan_settings *settings)
{
    (void)catalog;
    return settings->line_size > LARGEST_LINE ? "it takes a --line-size of at most 4K" : NULL;
}

static struct table create_uses(size_t mask_words)
{
    char *columns = text_copy("process address thread reads writes");
    for (size_t i = 0; i < mask_words; i++)
        text_append(&columns, " touched written");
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
    sharing->mask_words = (context->settings->line_size + 63) / 64;
    sharing->uses = create_uses(sharing->mask_words);
    sharing->shared = table_create(spec->name, spec->title, columns);
    sharing->detail = sharing_detail_create(context, *(const uint64_t *)settings);
    free(columns);
    return sharing;
}

static void destroy(void *state)
{
    struct sharing *sharing = state;
    table_free(&sharing->uses);
    table_free(&sharing->shared);
    pair_map_free(&sharing->use_numbers);
    sharing_detail_free(&sharing->detail);
    free(sharing);
}

static void count_piece(struct sharing *sharing, enum access_kind kind, struct line_piece piece,
                        uint64_t accesses)
{
    size_t number = sharing->first_use + pair_map_number(&sharing->use_numbers, 0, piece.line);
    uint64_t *use = number < sharing->uses.rows ? table_row(&sharing->uses, number)
                                                : table_add(&sharing->uses, NULL);
    use[USE_PROCESS] = sharing->context->process;
    use[USE_ADDRESS] = piece.line;
    use[USE_THREAD] = sharing->context->thread;
    use[USE_READS] += kind != ACCESS_STORE ? accesses : 0;
    use[USE_WRITES] += kind != ACCESS_LOAD ? accesses : 0;
    for (uint64_t word = piece.first_byte / 64; word <= piece.last_byte / 64; word++) {
        uint64_t *masks = use + USE_MASKS + word * MASK_COUNT;
        uint64_t bytes = bit_range(max_u64(piece.first_byte, word * 64) % 64,
                                   min_u64(piece.last_byte - word * 64, 63));
        masks[MASK_TOUCHED] |= bytes;
        masks[MASK_WRITTEN] |= kind != ACCESS_LOAD ? bytes : 0;
    }
}

static void count_access(struct sharing *sharing, const struct site *site, uint64_t address,
                         uint64_t count)
{
    uint64_t line_size = sharing->context->settings->line_size;
    uint64_t last = last_byte(address, site->size);
    struct line_piece piece = piece_from(address, last, line_size);
    do
        count_piece(sharing, site->kind, piece, count);
    while (next_piece(&piece, last, line_size));
}

/* For accesses that leave no byte out between them. */
static void count_sweep(struct sharing *sharing, const struct site *site, const struct sweep *sweep)
{
    uint64_t line_size = sharing->context->settings->line_size;
    uint64_t last = sweep_last_byte(sweep);
    struct line_piece piece = piece_from(sweep->first, last, line_size);
    do
        count_piece(sharing, site->kind, piece,
                    sweep_count_touching(sweep, piece.line, piece.line + piece.last_byte));
    while (next_piece(&piece, last, line_size));
}

static void count_run(struct sharing *sharing, const struct site *site, const struct run *run)
{
    struct sweep sweep;
    if (run->stride == 0)
        count_access(sharing, site, run->start, run->count);
    else if (sweep_of(run, site->size, &sweep) && sweep.stride <= site->size)
        count_sweep(sharing, site, &sweep);
    else
        for (uint32_t i = 0; i < run->count; i++)
            count_access(sharing, site, run->start + i * run->stride, 1);
}

static void feed(void *state, struct batch *batch)
{
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    const struct site *sites = context->code->sites.items;
    if (context->catalog->processes.items[context->process].threads < 2)
        return;
    for (size_t i = 0; i < batch->run_count; i++)
        if (sites[batch->runs[i].site].kind < ACCESS_PREFETCH)
            count_run(sharing, &sites[batch->runs[i].site], &batch->runs[i]);
    for (size_t i = 0; i < batch->scatter_count; i++) {
        const struct scatter *scatter = &batch->scatters[i];
        const struct site *site = &sites[scatter->site];
        for (uint32_t j = 0; site->kind < ACCESS_PREFETCH && j < scatter->count; j++)
            count_access(sharing, site, scatter->base + scatter->offsets[j], 1);
    }
}

static bool contends(const struct sharing *sharing, const uint64_t *use)
{
    return use[USE_READS] + use[USE_WRITES] >= sharing->detail.minimum;
}

/* Of a thread that lies wholly in this slice, the uses that do not contend can go at once. */
static void end_thread(void *state, const struct block_count *counts, size_t blocks)
{
    (void)counts, (void)blocks;
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    struct table *uses = &sharing->uses;
    bool is_whole = !thread_is_continued(context) &&
                    (context->next_rank == NO_INDEX || context->thread != context->last_thread);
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
    use[USE_READS] += row[USE_READS];
    use[USE_WRITES] += row[USE_WRITES];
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

/* Adds a contender to those before it. Returns whether one writes a byte that another touches. */
static bool add_masks(const struct sharing *sharing, uint64_t *earlier, const uint64_t *masks)
{
    bool overlaps = false;
    for (size_t word = 0; word < sharing->mask_words; word++) {
        overlaps |= (earlier[MASK_WRITTEN] & masks[MASK_TOUCHED]) ||
                    (earlier[MASK_TOUCHED] & masks[MASK_WRITTEN]);
        for (size_t mask = 0; mask < MASK_COUNT; mask++)
            *earlier++ |= *masks++;
    }
    return overlaps;
}

static void classify_line(struct sharing *sharing, size_t first_use, size_t end_use)
{
    const uint64_t *first = table_row(&sharing->uses, first_use);
    uint64_t row[SHARING_WIDTH] = {first[USE_PROCESS], first[USE_ADDRESS]};
    uint64_t masks[MOST_MASK_WORDS * MASK_COUNT] = {0};
    uint64_t busiest = 0;
    for (size_t i = first_use; i < end_use; i++) {
        const uint64_t *use = table_row(&sharing->uses, i);
        if (!contends(sharing, use))
            continue;
        row[SHARING_KIND] |= add_masks(sharing, masks, use + USE_MASKS);
        row[SHARING_THREADS]++;
        row[SHARING_READS] += use[USE_READS];
        row[SHARING_WRITES] += use[USE_WRITES];
        busiest = max_u64(busiest, use[USE_READS] + use[USE_WRITES]);
    }
    /* The line can bounce only once per write, and per access of the other threads. */
    row[SHARING_CONTENTION] =
        min_u64(row[SHARING_WRITES], row[SHARING_READS] + row[SHARING_WRITES] - busiest);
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

static bool settle(void *state)
{
    struct sharing *sharing = state;
    const struct scan_context *context = sharing->context;
    struct table *uses = &sharing->uses;
    if (context->team->size > 1)
        hand_to_owners(sharing);
    struct row_order by_line = order_by_keys(USE_THREAD);
    table_sort(uses, by_line);
    for (size_t first = 0, end = 1; end <= uses->rows; end++) {
        if (end < uses->rows &&
            !compare_rows(by_line, table_row(uses, first), table_row(uses, end)))
            continue;
        if (end - first > 1)
            classify_line(sharing, first, end);
        first = end;
    }
    table_free(uses);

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
    return sharing->detail.lines.count > 0;
}

static bool revisits(const void *state, uint32_t process)
{
    return pair_map_get(&((const struct sharing *)state)->detail.processes, process, 0) != 0;
}

static void revisit_process(void *state)
{
    object_map_begin_process(&((struct sharing *)state)->detail.map);
}

static void revisit_thread(void *state)
{
    object_map_begin_thread(&((struct sharing *)state)->detail.map);
}

static void revisit_batch(void *state, struct batch *batch)
{
    batch_unroll(batch);
    sharing_detail_feed(&((struct sharing *)state)->detail, batch);
}

static uint64_t memory_held(const void *state)
{
    const struct sharing *sharing = state;
    return table_bytes(&sharing->uses) + pair_map_bytes(&sharing->use_numbers);
}

static void publish(void *state, struct publisher *publisher)
{
    struct sharing *sharing = state;
    publish_total(publisher, "shared_lines", team_sum(publisher->team, sharing->shared.rows));
    publish_table(publisher, &sharing->shared, by_contention(), NO_VALUE);
    sharing_detail_publish(&sharing->detail, publisher);
}

static const struct analysis analysis = {
    .needs_objects = true,
    .memory_remedy = "sharing keeps one thread's whole footprint on a rank, at about 150 bytes a "
                     "line, so allow more memory",
    .memory_held = memory_held,
    .obstacle = obstacle,
    .create = create,
    .scan = {.feed = feed, .end_thread = end_thread},
    .settle = settle,
    .revisits = revisits,
    .revisit = {revisit_process, revisit_thread, revisit_batch, NULL},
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
