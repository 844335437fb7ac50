#include "scan/scan.h"

#include "commands/needs.h"
#include "commands/scan_settings.h"
#include "ingest/store_catalog.h"
#include "scan/passes.h"
#include "scan/unit_pass.h"
#include "store/profile_file.h"
#include "system/budget.h"

/* Up to this many threads, their values per instruction are cheap enough to keep unasked. */
enum { FEW_THREADS = 64 };

static bool has_input(size_t analysis, const struct catalog *catalog)
{
    return catalog->has_traces || (catalog->has_samples && analyses[analysis]->takes_samples);
}

static const char *obstacle_to(size_t analysis, const struct catalog *catalog,
                               const struct job *job)
{
    bool is_wanted = job_analyses(job) >> analysis & 1;
    if (is_wanted && !has_input(analysis, catalog))
        return "it needs a trace, and the inputs hold none";
    return is_wanted && analyses[analysis]->obstacle
               ? analyses[analysis]->obstacle(catalog, &job->analysis)
               : NULL;
}

/* One that the run cannot support is left out, unless it was asked for by name. */
static bool choose_analyses(const struct catalog *catalog, const struct job *job, unsigned *chosen,
                            struct error *error)
{
    *chosen = job_analyses(job);
    for (size_t i = 0; i < ANALYSIS_COUNT; i++) {
        const char *obstacle = obstacle_to(i, catalog, job);
        if (obstacle && (job->named_analyses | job->implied_analyses) >> i & 1)
            return FAIL(error, "%s: cannot run the analysis %s: %s", job->inputs.items[0],
                        analyses[i]->name, obstacle);
        if (obstacle)
            *chosen &= ~(1U << i);
    }
    return true;
}

static void declare_metrics(struct ledger *ledger, unsigned chosen, const struct job *job)
{
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        if (chosen >> i & 1 && analyses[i]->declare)
            analyses[i]->declare(ledger, &job->analysis);
    if (ledger->catalog->has_samples)
        ledger->sample_metric = ledger_declare(
            ledger, (struct metric_spec){.name = "data_samples", .group = "samples"});
    for (size_t i = 0; i < UNIT_ANALYSIS_COUNT; i++)
        if (ledger->catalog->unit_kinds & unit_analyses[i]->kinds)
            unit_analyses[i]->declare(ledger, &job->analysis);
}

static bool check_metrics(const struct catalog *catalog, unsigned chosen, const struct job *job,
                          struct error *error)
{
    struct ledger ledger = ledger_create(catalog, false);
    declare_metrics(&ledger, chosen, job);
    struct metrics metrics;
    bool ok = metrics_define(&metrics, &ledger.metrics, &ledger.formulas, &job->metrics, error);
    if (ok && ledger.metrics.count > 2 * MOST_UNIT_METRICS)
        ok = FAIL(error,
                  "%s: the inputs have %zu different metrics, and the limit is %d; analyze fewer "
                  "at a time",
                  job->inputs.items[0], ledger.metrics.count, 2 * MOST_UNIT_METRICS);
    metrics_free(&metrics);
    ledger_free(&ledger);
    return ok;
}

bool scan_check_metrics(const struct job *job, struct error *error)
{
    const struct catalog traced = {.has_traces = true};
    return needs_check(job, needs_met_by_run(&traced), error) &&
           check_metrics(&traced, job_analyses(job), job, error);
}

/* Collective. */
static void read_symbols(struct scan *scan, const struct catalog *catalog, unsigned chosen,
                         const struct team *team)
{
    bool wants_variables = false;
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        wants_variables |= chosen >> i & 1 && analyses[i]->needs_objects;
    bool wants_functions = job_has_cuts(scan->job);
    for (size_t i = 0; scan->ledger.charges_contexts && i < catalog->processes.count; i++)
        wants_functions |= !(catalog->processes.items[i].flags & PROCESS_REBUILT);
    scan->symbols = module_symbols_read(catalog, scan->job, wants_variables, wants_functions, team);
}

static struct growth find_growth(const void *context)
{
    enum { BYTES_PER_INSTRUCTION = 150 };
    const struct scan *scan = context;
    const struct ledger *ledger = &scan->ledger;
    struct growth largest = {
        (ledger->accounts.count - ledger->context_accounts) * BYTES_PER_INSTRUCTION +
            table_bytes(&ledger->charges.table) + table_bytes(&ledger->thread_charges.table),
        "the costs of each distinct instruction are kept, so allow more memory, or choose a part "
        "with --ranks or --threads"};
    for (size_t i = 0; i < scan->analysis_count; i++) {
        const struct analysis *type = scan->analyses[i].type;
        uint64_t bytes = type->memory_held ? type->memory_held(scan->analyses[i].state) : 0;
        if (bytes > largest.bytes)
            largest = (struct growth){bytes, type->memory_remedy};
    }
    return largest;
}

/* Collective. */
static void begin_scan(struct scan *scan, const struct catalog *catalog, unsigned chosen,
                       const struct team *team)
{
    struct job *job = scan->job;
    bool asks_threads = job->metrics.wants_spread || job->metrics.wants_threads ||
                        catalog->unit_kinds & UNIT_BIT(UNIT_GC_EVENTS);
    scan->slice = slice_plan(catalog, team);
    scan->ledger =
        ledger_create(catalog, catalog->threads.count > 1 &&
                                   (asks_threads || catalog->threads.count <= FEW_THREADS));
    declare_metrics(&scan->ledger, chosen, job);
    ledger_open(&scan->ledger);
    scan->reader = chunk_reader_create(catalog, &scan->ledger);
    read_symbols(scan, catalog, chosen, team);
    scan->follower =
        call_follower_create(&scan->reader, scan->symbols.functions, &job->metrics.categories);
    if (job_has_cuts(job) || scan->ledger.charges_contexts)
        scan->adopter = decoder_create();

    const struct slice *slice = &scan->slice;
    scan->context = (struct scan_context){
        .settings = &job->analysis,
        .team = team,
        .catalog = catalog,
        .ledger = &scan->ledger,
        .counter_maps = &scan->counter_maps,
        .variables = scan->symbols.variables,
        .previous_rank = slice->previous_rank,
        .next_rank = slice->next_rank,
        .first_thread = slice->pieces.count ? slice->pieces.items[0].segment->thread : NO_INDEX,
        .last_thread = slice->pieces.count ? ARRAY_LAST(&slice->pieces)->segment->thread : NO_INDEX,
        .code = &scan->reader.code,
        .events = &scan->events,
    };
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        if (chosen >> i & 1)
            scan->analyses[scan->analysis_count++] =
                (struct active_analysis){analyses[i], analyses[i]->create(&scan->context)};
    budget_watch_growth(find_growth, scan);
    for (size_t i = 0; i < UNIT_ANALYSIS_COUNT; i++)
        if (catalog->unit_kinds & unit_analyses[i]->kinds)
            scan->unit_states[i] = unit_analyses[i]->create(&scan->context);
}

/* The reduction needs the room. */
static void release_code(struct scan *scan)
{
    call_follower_free(&scan->follower);
    decoder_free(&scan->adopter);
    code_free(&scan->reader.code);
    scan->follower = (struct call_follower){0};
    scan->adopter = (struct decoder){0};
}

static void end_scan(struct scan *scan)
{
    budget_watch_growth(NULL, NULL);
    for (size_t i = 0; i < scan->analysis_count; i++)
        scan->analyses[i].type->destroy(scan->analyses[i].state);
    for (size_t i = 0; i < UNIT_ANALYSIS_COUNT; i++)
        if (scan->unit_states[i])
            unit_analyses[i]->destroy(scan->unit_states[i]);
    scan->timings->lookups = scan->counter_maps.lookups;
    for (size_t i = 0; i < scan->counter_maps.count; i++)
        scan->timings->front_misses += scan->counter_maps.items[i]->front_misses;
    counter_maps_free(&scan->counter_maps);
    module_symbols_free(&scan->symbols, scan->context.catalog);
    release_code(scan);
    free(scan->spans);
    chunk_reader_free(&scan->reader);
    ledger_free(&scan->ledger);
    free(scan->slice.pieces.items);
}

/* Collective. */
static bool settle(struct scan *scan, struct error *error)
{
    for (size_t i = 0; i < scan->analysis_count; i++) {
        const struct active_analysis *analysis = &scan->analyses[i];
        bool revisits = analysis->type->settle && analysis->type->settle(analysis->state);
        timings_charge(scan->timings, PHASE_SETTLE);
        if (revisits && !pass_revisit(scan, analysis, error))
            return false;
    }
    return true;
}

/* Collective. */
static bool reduce(struct scan *scan, const char *profile_path, struct error *error)
{
    const struct team *team = scan->context.team;
    struct profile_writer *writer =
        team_is_root(team) ? profile_writer_create(profile_path, error) : NULL;
    struct publisher publisher = publisher_create(team, profile_writer_sink(writer));
    for (size_t i = 0; i < UNIT_ANALYSIS_COUNT; i++)
        if (scan->unit_states[i] && unit_analyses[i]->publish)
            unit_analyses[i]->publish(scan->unit_states[i], &publisher, error);
    ledger_publish(&scan->ledger, &publisher);
    for (size_t i = 0; i < scan->analysis_count; i++)
        if (scan->analyses[i].type->publish)
            scan->analyses[i].type->publish(scan->analyses[i].state, &publisher);
    catalog_publish(scan->context.catalog, &publisher);
    scan_settings_publish(scan->job, &publisher);
    selection_publish(scan->job, &publisher);
    for (size_t i = 0; i < ANALYSIS_COUNT; i++) {
        const char *obstacle = obstacle_to(i, scan->context.catalog, scan->job);
        if (obstacle && has_input(i, scan->context.catalog))
            publish_note(&publisher, "The analysis %s was skipped: %s.", analyses[i]->name,
                         obstacle);
    }
    publisher_finish(&publisher);
    if (writer)
        profile_writer_close(writer, &publisher.texts.strings);
    publisher_free(&publisher);
    return team_agree(team, error);
}

bool scan_run(struct catalog *catalog, struct job *job, const char *profile_path,
              const struct team *team, struct timings *timings, struct error *error)
{
    unsigned chosen;
    job->has_recorded_input = catalog_find_flagged(catalog, PROCESS_HAS_HEAP) != NULL;
    if (!needs_check(job, needs_met_by_run(catalog), error) ||
        !selection_choose_threads(job, catalog, error) ||
        !needs_check_weights(job, catalog, error) ||
        !choose_analyses(catalog, job, &chosen, error) ||
        !check_metrics(catalog, chosen, job, error))
        return false;
    struct scan scan = {.job = job, .timings = timings};
    begin_scan(&scan, catalog, chosen, team);
    timings_charge(timings, PHASE_PLAN);
    scan.spans =
        selection_find_spans(job, scan.symbols.functions, &scan.reader, &scan.slice, team, error);
    bool ok = !error_is_set(error) &&
              (!scan.ledger.charges_contexts ||
               call_follower_connect(&scan.follower, &scan.slice, team, error)) &&
              pass_look_back(&scan, error);
    timings_charge(timings, PHASE_SETTLE);
    ok = ok && pass_scan(&scan, error) && settle(&scan, error) && pass_units(&scan, error);
    release_code(&scan);
    ok = ok && reduce(&scan, profile_path, error);
    end_scan(&scan);
    timings_charge(timings, PHASE_REDUCE);
    return ok;
}

static void verify_events(struct chunk_reader *reader, const struct catalog_segment *segment,
                          struct error *error)
{
    const struct segment_row *row = segment->row;
    struct trace_part *part = chunk_reader_part(reader, segment->part, error);
    if (!part)
        return;
    free(trace_part_read_rows(part, TRACE_MARKS, row->first_mark, row->marks, error));
    free(trace_part_read_rows(part, TRACE_HEAP, row->first_heap_event, row->heap_events, error));
}

bool scan_verify(const struct catalog *catalog, struct job *job, const struct team *team,
                 struct error *error)
{
    struct timings timings = timings_start();
    struct scan scan = {.job = job, .timings = &timings};
    begin_scan(&scan, catalog, 0, team);
    for (size_t i = 0; i < scan.slice.pieces.count && !error_is_set(error); i++) {
        const struct slice_piece *piece = &scan.slice.pieces.items[i];
        if (piece->first_chunk == piece->segment->row->first_chunk)
            verify_events(&scan.reader, piece->segment, error);
    }
    bool ok = pass_scan(&scan, error) && pass_units(&scan, error);
    end_scan(&scan);
    return ok;
}
