#include "scan/scan.h"

#include "decode/thread_events.h"
#include "scan/catalog_tables.h"
#include "scan/passes.h"
#include "scan/unit_pass.h"
#include "store/profile_file.h"
#include "system/budget.h"

/* Up to this many threads, their values per instruction are cheap enough to keep unasked. */
enum { FEW_THREADS = 64 };

static const struct analysis *analysis_of(const struct scan_plan *plan, size_t feature)
{
    return plan->wanted >> feature & 1 ? plan->features->items[feature].type->analysis : NULL;
}

static bool has_input(const struct analysis *analysis, const struct catalog *catalog)
{
    return catalog->has_traces || (catalog->has_samples && analysis->takes_samples) ||
           (catalog->has_paths && analysis->takes_paths);
}

static const char *obstacle_to(const struct analysis *analysis, const struct scan_plan *plan,
                               const struct catalog *catalog)
{
    if (!has_input(analysis, catalog))
        return "it needs a trace, and the inputs hold none";
    if (analysis->needs_every_reference && catalog_find_flagged(catalog, PROCESS_FILTERED))
        return "it needs every reference, and the trace is filtered; record without a filter";

    return analysis->obstacle ? analysis->obstacle(catalog, plan->settings) : NULL;
}

/* Both return NULL unless the feature has one that runs. */
static const struct analysis *running_analysis(const struct scan_plan *plan,
                                               const struct catalog *catalog, size_t feature)
{
    const struct analysis *analysis = analysis_of(plan, feature);
    return analysis && !obstacle_to(analysis, plan, catalog) ? analysis : NULL;
}

static const struct unit_analysis *
running_unit_analysis(const struct scan_plan *plan, const struct catalog *catalog, size_t feature)
{
    const struct unit_analysis *analysis = plan->features->items[feature].type->unit_analysis;
    return analysis && catalog->unit_kinds & analysis->kinds ? analysis : NULL;
}

bool scan_prepare(const struct scan_plan *plan, struct catalog *catalog, struct error *error)
{
    bool ok = selection_choose_threads(plan, catalog, error);
    for (size_t i = 0; ok && i < plan->features->count; i++) {
        const struct active_feature *feature = &plan->features->items[i];
        const struct unit_analysis *of_units = running_unit_analysis(plan, catalog, i);
        if (plan->demanded >> i & 1 && !running_analysis(plan, catalog, i))
            ok = FAIL(error, "%s: cannot run the analysis %s: %s", plan->name, feature->type->name,
                      obstacle_to(feature->type->analysis, plan, catalog));
        else if (of_units && of_units->check)
            ok = of_units->check(catalog, feature->settings, error);
    }
    return ok;
}

static void declare_metrics(struct ledger *ledger, const struct active_feature *feature,
                            void (*declare)(struct ledger *ledger, const void *settings))
{
    FOR_NAMED (struct metric_spec, spec, feature->type->metrics)
        ledger_declare(ledger, *spec);
    if (declare)
        declare(ledger, feature->settings);
}

struct ledger scan_declare(const struct scan_plan *plan, const struct catalog *catalog)
{
    struct ledger ledger = ledger_create(catalog);
    bool keeps_threads = plan->keeps_threads || catalog->threads.count <= FEW_THREADS;
    for (size_t i = 0; i < plan->features->count; i++) {
        const struct analysis *analysis = running_analysis(plan, catalog, i);
        if (!analysis)
            continue;
        declare_metrics(&ledger, &plan->features->items[i], analysis->declare);
        ledger.charges_objects |= analysis->charges_objects;
        ledger.charges_contexts |= analysis->charges_contexts;
    }
    ledger_declare_samples(&ledger);
    for (size_t i = 0; i < plan->features->count; i++) {
        const struct unit_analysis *analysis = running_unit_analysis(plan, catalog, i);
        if (!analysis)
            continue;
        declare_metrics(&ledger, &plan->features->items[i], analysis->declare);
        keeps_threads |= analysis->keeps_threads;
    }
    ledger.keeps_threads = keeps_threads && catalog->threads.count > 1;
    return ledger;
}

/* Collective. */
static void read_symbols(struct scan *scan, const struct catalog *catalog)
{
    const struct scan_plan *plan = scan->plan;
    bool wants_variables = false;
    for (size_t i = 0; i < plan->features->count; i++)
        wants_variables |=
            running_analysis(plan, catalog, i) && analysis_of(plan, i)->needs_objects;
    bool wants_functions = selection_has_cuts(&plan->settings->selection);
    for (size_t i = 0; scan->ledger.charges_contexts && i < catalog->processes.count; i++)
        wants_functions |=
            !(catalog->processes.items[i].flags & (PROCESS_REBUILT | PROCESS_UNTRACED)) ||
            catalog->processes.items[i].flags & PROCESS_NUMBERS_WINDOWS;
    scan->symbols = module_symbols_read(catalog, plan, wants_variables, wants_functions);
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

static bool keeps_threads_whole(const struct scan_plan *plan, const struct catalog *catalog)
{
    for (size_t i = 0; i < plan->features->count; i++) {
        const struct analysis *analysis = running_analysis(plan, catalog, i);
        if (analysis && analysis->has_machine &&
            analysis->has_machine(plan->features->items[i].settings))
            return true;
    }
    return false;
}

/* Collective. */
static bool begin_scan(struct scan *scan, const struct catalog *catalog, struct error *error)
{
    const struct scan_plan *plan = scan->plan;
    const struct team *team = plan->team;
    scan->ledger = scan_declare(plan, catalog);
    ledger_open(&scan->ledger);
    scan->reader = chunk_reader_create(catalog, &scan->ledger);
    scan->events = thread_events_source(&scan->reader, error);
    scan->slice = slice_plan(&scan->events.rows, team, keeps_threads_whole(plan, catalog));
    read_symbols(scan, catalog);
    scan->follower = call_follower_create(&scan->reader, scan->symbols.functions, plan->categories);

    const struct slice *slice = &scan->slice;
    scan->context = (struct scan_context){
        .settings = plan->settings,
        .features = plan->features,
        .team = team,
        .catalog = catalog,
        .ledger = &scan->ledger,
        .counter_maps = &scan->counter_maps,
        .variables = scan->symbols.variables,
        .functions = scan->symbols.functions,
        .is_library = scan->follower.is_library,
        .previous_rank = slice->previous_rank,
        .next_rank = slice->next_rank,
        .first_thread = slice->pieces.count ? slice->pieces.items[0].thread : NO_INDEX,
        .last_thread = slice->pieces.count ? ARRAY_LAST(&slice->pieces)->thread : NO_INDEX,
        .code = &scan->reader.code,
        .events = &scan->events,
    };
    for (size_t i = 0; i < plan->features->count; i++) {
        const struct active_feature *feature = &plan->features->items[i];
        const struct analysis *analysis = running_analysis(plan, catalog, i);
        const struct unit_analysis *of_units = running_unit_analysis(plan, catalog, i);
        if (analysis)
            scan->analyses[scan->analysis_count++] = (struct active_analysis){
                feature->type->name, analysis, analysis->create(&scan->context, feature->settings)};
        if (of_units)
            ARRAY_PUSH(&scan->unit_analyses,
                       ((struct active_unit_analysis){
                           of_units, of_units->create(&scan->context, feature->settings)}));
    }
    budget_watch_growth(find_growth, scan);
    return !error_is_set(error);
}

/* The reduction needs the room. */
static void release_code(struct scan *scan)
{
    call_follower_free(&scan->follower);
    block_tally_free(&scan->tally);
    code_free(&scan->reader.code);
    scan->follower = (struct call_follower){0};
}

static void end_scan(struct scan *scan)
{
    budget_watch_growth(NULL, NULL);
    for (size_t i = 0; i < scan->analysis_count; i++)
        scan->analyses[i].type->destroy(scan->analyses[i].state);
    for (size_t i = 0; i < scan->unit_analyses.count; i++)
        scan->unit_analyses.items[i].type->destroy(scan->unit_analyses.items[i].state);
    free(scan->unit_analyses.items);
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
        for (settlement *next = analysis->type->settle; next;) {
            const struct revisit *revisit = next(analysis->state);
            timings_charge(scan->timings, PHASE_SETTLE);
            if (revisit && !pass_revisit(scan, analysis, revisit, error))
                return false;
            next = revisit ? revisit->settle : NULL;
        }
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
    for (size_t i = 0; i < scan->unit_analyses.count; i++)
        if (scan->unit_analyses.items[i].type->publish)
            scan->unit_analyses.items[i].type->publish(scan->unit_analyses.items[i].state,
                                                       &publisher, error);
    ledger_publish(&scan->ledger, &publisher);
    for (size_t i = 0; i < scan->analysis_count; i++)
        if (scan->analyses[i].type->publish)
            scan->analyses[i].type->publish(scan->analyses[i].state, &publisher);
    catalog_publish(scan->context.catalog, &publisher);
    const struct scan_plan *plan = scan->plan;
    publish_texts(&publisher, &core_tables[CORE_SETTINGS], &plan->setting_rows);
    selection_publish(&plan->settings->selection, &publisher);
    for (size_t i = 0; i < plan->features->count; i++) {
        const struct analysis *analysis = analysis_of(plan, i);
        if (analysis && has_input(analysis, scan->context.catalog) &&
            !running_analysis(plan, scan->context.catalog, i))
            publish_note(&publisher, "The analysis %s was skipped: %s.",
                         plan->features->items[i].type->name,
                         obstacle_to(analysis, plan, scan->context.catalog));
    }
    publisher_finish(&publisher);
    if (writer)
        profile_writer_close(writer, &publisher.texts.strings);
    publisher_free(&publisher);
    return team_agree(team, error);
}

bool scan_run(const struct scan_plan *plan, const struct catalog *catalog, const char *profile_path,
              struct timings *timings, struct error *error)
{
    const struct team *team = plan->team;
    struct scan scan = {.plan = plan, .timings = timings};
    bool ok = begin_scan(&scan, catalog, error);
    timings_charge(timings, PHASE_PLAN);
    if (ok)
        scan.spans = selection_find_spans(&plan->settings->selection, scan.symbols.functions,
                                          &scan.reader, &scan.slice, team, error);
    ok = !error_is_set(error) &&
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

/* Collective. */
static bool verify_events(struct chunk_reader *reader, const struct team *team, struct error *error)
{
    for (uint32_t i = team->rank; i < reader->catalog->parts.count; i += team->size) {
        struct trace_part *part = chunk_reader_part(reader, i, error);
        if (!part || !trace_part_verify_table(part, TRACE_MARKS, error) ||
            !trace_part_verify_table(part, TRACE_HEAP, error))
            break;
    }
    return team_agree(team, error);
}

bool scan_verify(struct scan_plan plan, const struct catalog *catalog, struct error *error)
{
    struct timings timings = timings_start();
    struct scan scan = {.plan = &plan, .timings = &timings};
    plan.wanted = 0;
    scan.checks_order = true;
    bool ok = begin_scan(&scan, catalog, error) && verify_events(&scan.reader, plan.team, error) &&
              pass_scan(&scan, error) && pass_units(&scan, error);
    end_scan(&scan);
    return ok;
}
