#include "pipeline/scan.h"

#include "pipeline/catalog.h"
#include "pipeline/chunk_reader.h"
#include "store/profile_file.h"

/* Up to this many threads, their values per instruction are cheap enough to keep unasked. */
enum { FEW_THREADS = 64 };

struct active_analysis {
    const struct analysis *type;
    void *state;
};

struct scan {
    struct job *job;
    struct slice slice;
    struct ledger ledger;
    struct chunk_reader reader;
    struct scan_context context;
    struct active_analysis analyses[ANALYSIS_COUNT];
    size_t analysis_count;
    struct progress progress;
    struct timings *timings;
};

static unsigned wanted_analyses(const struct job *job)
{
    unsigned wanted = job->named_analyses | job->implied_analyses;
    for (size_t i = 0; !job->named_analyses && i < ANALYSIS_COUNT; i++)
        wanted |= (unsigned)analyses[i]->is_default << i;
    return wanted;
}

static void add_metrics(struct ledger *ledger, unsigned chosen, const struct job *job)
{
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        if (chosen >> i & 1 && analyses[i]->declare)
            analyses[i]->declare(ledger, &job->analysis);
}

static bool check_metrics(const struct ledger *ledger, const struct job *job, struct error *error)
{
    struct metrics metrics;
    bool ok = metrics_define(&metrics, &ledger->metrics, &ledger->formulas, &job->metrics, error);
    metrics_free(&metrics);
    return ok;
}

bool scan_check_metrics(const struct job *job, struct error *error)
{
    struct ledger ledger = ledger_create(NULL, false);
    add_metrics(&ledger, wanted_analyses(job), job);
    bool ok = check_metrics(&ledger, job, error);
    ledger_free(&ledger);
    return ok;
}

static void begin_scan(struct scan *scan, const struct run *run, unsigned chosen,
                       const struct team *team)
{
    const struct job *job = scan->job;
    bool asks_threads = job->metrics.wants_spread || job->metrics.wants_threads;
    scan->slice = slice_plan(run, team);
    scan->ledger = ledger_create(run, run->threads.count > 1 &&
                                          (asks_threads || run->threads.count <= FEW_THREADS));
    add_metrics(&scan->ledger, chosen, job);
    ledger_open(&scan->ledger);
    scan->reader = chunk_reader_create(run, &scan->ledger);
    scan->context = (struct scan_context){
        .settings = &job->analysis,
        .team = team,
        .run = run,
        .ledger = &scan->ledger,
        .front_cache = &scan->timings->front_cache,
        .code = &scan->reader.code,
    };
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        if (chosen >> i & 1)
            scan->analyses[scan->analysis_count++] =
                (struct active_analysis){analyses[i], analyses[i]->create(&scan->context)};
}

static void end_scan(struct scan *scan)
{
    for (size_t i = 0; i < scan->analysis_count; i++)
        scan->analyses[i].type->destroy(scan->analyses[i].state);
    chunk_reader_free(&scan->reader);
    ledger_free(&scan->ledger);
    free(scan->slice.pieces.items);
}

static void end_thread(struct scan *scan)
{
    size_t blocks;
    const struct block_count *counts = decoder_take_counts(&scan->reader.decoder, &blocks);
    code_charge(&scan->reader.code, counts, blocks, &scan->ledger);
    for (size_t i = 0; i < scan->analysis_count; i++)
        if (scan->analyses[i].type->end_thread)
            scan->analyses[i].type->end_thread(scan->analyses[i].state, counts, blocks);
}

/* Returns false to stop: after a failure here, or on another rank. */
static bool scan_process(struct scan *scan, uint32_t process, struct error *error)
{
    struct chunk_reader *reader = &scan->reader;
    if (!chunk_reader_load(reader, &scan->slice, process, error))
        return false;
    scan->context.process = process;
    for (size_t i = 0; i < scan->analysis_count; i++)
        if (scan->analyses[i].type->begin_process)
            scan->analyses[i].type->begin_process(scan->analyses[i].state);
    for (size_t c = 0; c < reader->chunks.count; c++) {
        const struct slice_chunk *chunk = &reader->chunks.items[c];
        scan->context.thread = chunk->segment->thread;
        ledger_select_thread(&scan->ledger, chunk->segment->thread);
        struct batch batch;
        if (!chunk_reader_read(reader, chunk, true, &batch, error))
            return false;
        for (size_t i = 0; i < scan->analysis_count; i++)
            scan->analyses[i].type->feed(scan->analyses[i].state, &batch);
        if (c + 1 == reader->chunks.count || chunk[1].segment->thread != chunk->segment->thread)
            end_thread(scan);

        uint64_t references = chunk->row.instructions + chunk->row.addresses;
        scan->timings->references += references;
        if (!progress_advance(&scan->progress, references, references))
            return false;
    }
    return true;
}

/* Collective. */
static bool scan_slice(struct scan *scan, struct error *error)
{
    const struct team *team = scan->context.team;
    const struct slice_piece *pieces = scan->slice.pieces.items;
    progress_begin(&scan->progress, team, "scan", scan->slice.total_references,
                   job_progress_display(scan->job));
    for (size_t i = 0; i < scan->slice.pieces.count; i++) {
        uint32_t process = pieces[i].segment->process;
        if ((i == 0 || process != pieces[i - 1].segment->process) &&
            !scan_process(scan, process, error))
            break;
    }
    timings_charge(scan->timings, PHASE_SCAN);
    progress_end(&scan->progress, error_is_set(error));
    timings_charge(scan->timings, PHASE_WAIT);
    return team_agree(team, error);
}

/* Collective. */
static bool reduce(struct scan *scan, const char *profile_path, struct error *error)
{
    const struct team *team = scan->context.team;
    struct profile_writer *writer =
        team_is_root(team) ? profile_writer_create(profile_path, error) : NULL;
    struct results results = results_create(team, profile_writer_sink(writer));
    ledger_publish(&scan->ledger, &results);
    for (size_t i = 0; i < scan->analysis_count; i++)
        scan->analyses[i].type->publish(scan->analyses[i].state, &results);
    catalog_publish(scan->context.run, &results);
    results_finish(&results);
    if (writer)
        profile_writer_close(writer, &results.texts.strings);
    results_free(&results);
    return team_agree(team, error);
}

bool scan_run(const struct run *run, struct job *job, const char *profile_path,
              const struct team *team, struct timings *timings, struct error *error)
{
    struct scan scan = {.job = job, .timings = timings};
    begin_scan(&scan, run, wanted_analyses(job), team);
    timings_charge(timings, PHASE_PLAN);
    bool ok = scan_slice(&scan, error) && reduce(&scan, profile_path, error);
    end_scan(&scan);
    timings_charge(timings, PHASE_REDUCE);
    return ok;
}

static void verify_events(struct chunk_reader *reader, const struct run_segment *segment,
                          struct error *error)
{
    const struct segment_row *row = segment->row;
    struct trace_part *part = chunk_reader_part(reader, segment->part, error);
    if (!part)
        return;
    free(trace_part_read_rows(part, TRACE_MARKS, row->first_mark, row->marks, error));
    free(trace_part_read_rows(part, TRACE_HEAP, row->first_heap_event, row->heap_events, error));
}

bool scan_verify(const struct run *run, struct job *job, const struct team *team,
                 struct error *error)
{
    struct timings timings = timings_start();
    struct scan scan = {.job = job, .timings = &timings};
    begin_scan(&scan, run, 0, team);
    for (size_t i = 0; i < scan.slice.pieces.count && !error_is_set(error); i++) {
        const struct slice_piece *piece = &scan.slice.pieces.items[i];
        if (piece->first_chunk == piece->segment->row->first_chunk)
            verify_events(&scan.reader, piece->segment, error);
    }
    bool ok = scan_slice(&scan, error);
    end_scan(&scan);
    return ok;
}
