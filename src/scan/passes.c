#include "scan/passes.h"

#include "scan/memory_watch.h"
#include "system/interruption.h"

struct listener {
    const struct pass *hooks;
    void *state;
};

struct pass_state {
    struct scan *scan;
    const struct active_analysis *revisitor; /* NULL in the main pass */
    const struct revisit *revisit;
    struct listener listeners[MOST_FEATURES];
    size_t listener_count;
    unsigned views; /* that they need, as in enum batch_view */
    struct progress progress;
    struct memory_watch memory;
};

static bool load_process(struct scan *scan, uint32_t process, bool in_contexts, struct error *error)
{
    scan->context.process = process;
    return in_contexts ? call_follower_load(&scan->follower, &scan->slice, process, error)
                       : chunk_reader_load(&scan->reader, &scan->slice, process, error);
}

enum call_use { CALLS_IGNORED, CALLS_FOLLOWED, CALLS_COUNTED };

/* Sampled data addresses come without calls. */
static bool has_contexts(const struct scan *scan, uint32_t process)
{
    return scan->ledger.charges_contexts && catalog_is_traced(scan->context.catalog, process);
}

static struct position_range counted_positions(enum call_use calls, const struct thread_span *span)
{
    if (calls != CALLS_COUNTED)
        return NO_POSITIONS;
    return span ? (struct position_range){span->cuts[CUT_START], span->cuts[CUT_STOP]}
                : (struct position_range){0, NO_VALUE};
}

/* The stack has to follow the calls in a chunk that is not wanted, too. */
static bool read_batch(struct scan *scan, const struct slice_chunk *chunk, unsigned views,
                       enum call_use calls, struct batch *batch, struct error *error)
{
    bool in_contexts = calls != CALLS_IGNORED;
    const struct thread_span *span = scan->spans ? &scan->spans[chunk->segment->thread] : NULL;
    bool is_wanted = !span || span_meets_chunk(*span, chunk);
    *batch = (struct batch){0};
    if (!is_wanted && !in_contexts)
        return true;
    if (!is_wanted)
        views = 0;
    if (span && views & VIEW_COLUMNS)
        views |= VIEW_ORDER;
    if (span || in_contexts || views & VIEW_ORDER)
        views |= VIEW_LAPS;
    if (!chunk_reader_read(&scan->reader, chunk, views, batch, error) ||
        (in_contexts && !call_follower_rewrite(&scan->follower, chunk,
                                               counted_positions(calls, span), batch, error)))
        return false;
    if (views & VIEW_ORDER)
        decode_order(&scan->reader.decoder, batch);
    if (span)
        span_trim_batch(*span, &scan->reader.code, batch);
    return true;
}

/* The summary tells the counts, unless the laps were cut, or turned into copies by context. */
static void count_blocks(struct scan *scan, const struct batch *batch)
{
    const struct decoder *decoder = &scan->reader.decoder;
    block_tally_fit(&scan->tally, &scan->reader.code);
    if (scan->spans || has_contexts(scan, scan->context.process)) {
        for (size_t i = 0; i < batch->lap_count; i++)
            block_tally_add(&scan->tally, batch->laps[i].block, batch->laps[i].count);
    } else {
        for (size_t i = 0; i < decoder->entries.count; i++)
            block_tally_add(&scan->tally, decoder->entries.items[i].block,
                            decoder->entries.items[i].count);
    }
}

static bool look_back_for(struct scan *scan, const struct active_analysis *analysis,
                          struct error *error)
{
    struct chunk_reader *reader = &scan->reader;
    scan->context.thread = scan->context.last_thread;
    if (!load_process(scan, reader->catalog->threads.items[scan->context.thread].process, false,
                      error))
        return false;
    analysis->type->scan.begin_process(analysis->state);
    enum look_back need = LOOK_BACK_AT_ACCESSES;
    for (size_t c = reader->chunks.count; need != LOOK_BACK_DONE && c-- > 0;) {
        const struct slice_chunk *chunk = &reader->chunks.items[c];
        unsigned views = need == LOOK_BACK_AT_ACCESSES ? VIEW_COLUMNS | VIEW_ORDER : VIEW_LAPS;
        struct batch batch;
        if (chunk->segment->thread != scan->context.thread ||
            !read_batch(scan, chunk, views, CALLS_IGNORED, &batch, error))
            break;
        if (batch.block_count > 0)
            need = analysis->type->look_back(analysis->state, &batch);
    }
    return !error_is_set(error);
}

bool pass_look_back(struct scan *scan, struct error *error)
{
    struct scan_context *context = &scan->context;
    for (size_t i = 0; i < scan->analysis_count; i++) {
        const struct active_analysis *analysis = &scan->analyses[i];
        if (!analysis->type->look_back)
            continue;
        if (context->next_rank != NO_INDEX)
            look_back_for(scan, analysis, error);
        analysis->type->warm_up(analysis->state);
    }
    return team_agree(context->team, error);
}

static void begin_thread(struct pass_state *pass, uint32_t thread)
{
    pass->scan->context.thread = thread;
    if (!pass->revisitor)
        ledger_select_thread(&pass->scan->ledger, thread);
    for (size_t i = 0; i < pass->listener_count; i++)
        if (pass->listeners[i].hooks->begin_thread)
            pass->listeners[i].hooks->begin_thread(pass->listeners[i].state);
}

static void end_thread(struct pass_state *pass)
{
    struct scan *scan = pass->scan;
    size_t blocks;
    const struct block_count *counts = block_tally_take(&scan->tally, &blocks);
    if (!pass->revisitor)
        code_charge(&scan->reader.code, counts, blocks, &scan->ledger);
    for (size_t i = 0; i < pass->listener_count; i++)
        if (pass->listeners[i].hooks->end_thread)
            pass->listeners[i].hooks->end_thread(pass->listeners[i].state, counts, blocks);
}

static void choose_listeners(struct pass_state *pass, uint32_t process)
{
    const struct scan *scan = pass->scan;
    bool is_traced = catalog_is_traced(scan->context.catalog, process);
    pass->listener_count = 0;
    pass->views = VIEW_COLUMNS | (scan->checks_order ? VIEW_LAPS : 0);
    for (size_t i = 0; i < scan->analysis_count; i++) {
        const struct active_analysis *analysis = &scan->analyses[i];
        if (!analysis->type->scan.feed || !(is_traced || analysis->type->takes_samples) ||
            (pass->revisitor && analysis != pass->revisitor))
            continue;
        pass->listeners[pass->listener_count++] = (struct listener){
            pass->revisitor ? &pass->revisit->pass : &analysis->type->scan, analysis->state};
        if (pass->revisitor ? pass->revisit->needs_order : analysis->type->needs_order)
            pass->views |= VIEW_ORDER;
    }
}

static bool begin_process(struct pass_state *pass, uint32_t process, struct error *error)
{
    struct scan *scan = pass->scan;
    if (!load_process(scan, process, has_contexts(scan, process), error))
        return false;
    choose_listeners(pass, process);
    for (size_t i = 0; i < pass->listener_count; i++)
        if (pass->listeners[i].hooks->begin_process)
            pass->listeners[i].hooks->begin_process(pass->listeners[i].state);
    return true;
}

/* Returns false to stop: after a failure here, or on another rank. */
static bool scan_process(struct pass_state *pass, struct error *error)
{
    struct chunk_reader *reader = &pass->scan->reader;
    enum call_use calls = pass->revisitor ? CALLS_FOLLOWED : CALLS_COUNTED;
    if (!has_contexts(pass->scan, pass->scan->context.process) ||
        (pass->revisitor && !pass->revisit->needs_order))
        calls = CALLS_IGNORED;
    for (size_t c = 0; c < reader->chunks.count; c++) {
        const struct slice_chunk *chunk = &reader->chunks.items[c];
        uint32_t thread = chunk->segment->thread;
        if (c == 0 || thread != chunk[-1].segment->thread)
            begin_thread(pass, thread);
        struct batch batch;
        if (!read_batch(pass->scan, chunk, pass->views, calls, &batch, error))
            return false;
        count_blocks(pass->scan, &batch);
        for (size_t i = 0; batch.block_count > 0 && i < pass->listener_count; i++)
            pass->listeners[i].hooks->feed(pass->listeners[i].state, &batch);
        if (c + 1 == reader->chunks.count || thread != chunk[1].segment->thread)
            end_thread(pass);
        if (error_is_set(error))
            return false;

        uint64_t references = chunk->row.instructions + chunk->row.addresses;
        if (memory_watch_is_pressed(&pass->memory))
            progress_call_meeting(&pass->progress);
        if (!progress_advance(&pass->progress, references, references) ||
            progress_is_interrupted(&pass->progress))
            return false;
    }
    return true;
}

static bool run_pass(struct pass_state *pass, const char *name, struct error *error)
{
    struct scan *scan = pass->scan;
    const struct active_analysis *revisitor = pass->revisitor;
    const struct slice_piece *pieces = scan->slice.pieces.items;
    progress_begin(&pass->progress, scan->context.team, name, scan->slice.total_references,
                   scan->plan->progress);
    pass->memory = memory_watch_create(&scan->counter_maps, scan->context.team);
    pass->progress.meeting = (struct meeting){memory_watch_relieve, &pass->memory};
    interruption_watch();
    for (size_t i = 0; i < scan->slice.pieces.count; i++) {
        uint32_t process = pieces[i].process;
        if (!slice_begins_process(&scan->slice, i) ||
            (revisitor && !pass->revisit->takes(revisitor->state, process)))
            continue;
        if (!begin_process(pass, process, error) || !scan_process(pass, error))
            break;
    }
    timings_charge(scan->timings, PHASE_SCAN);
    progress_end(&pass->progress, error_is_set(error));
    interruption_unwatch();
    interruption_report("scan", "run the job again, with more time or more ranks", error);
    timings_charge(scan->timings, PHASE_WAIT);
    return team_agree(scan->context.team, error) && memory_watch_check(&pass->memory, error);
}

bool pass_scan(struct scan *scan, struct error *error)
{
    struct pass_state pass = {.scan = scan};
    bool ok = run_pass(&pass, "scan", error);
    scan->timings->references = pass.progress.mine.references;
    return ok;
}

bool pass_revisit(struct scan *scan, const struct active_analysis *analysis,
                  const struct revisit *revisit, struct error *error)
{
    struct pass_state pass = {.scan = scan, .revisitor = analysis, .revisit = revisit};
    return run_pass(&pass, analysis->name, error);
}
