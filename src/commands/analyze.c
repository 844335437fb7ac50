/* The main command: ingest, scan, drive, report. */
#include "commands/commands.h"
#include "commands/destination.h"
#include "commands/memory_budget.h"
#include "commands/scan_options.h"
#include "driver/driver.h"
#include "ingest/store_catalog.h"
#include "report/formats.h"
#include "store/own_files.h"
#include "store/profile_file.h"
#include "structure/ready_made.h"
#include "system/budget.h"

/* After a shorter scan, the summary says the same soon enough. */
enum { LONG_SCAN_CHUNKS = 1000, MOST_NAMED = 5 };

static bool is_worth_a_warning(const struct catalog *catalog, const struct request *request)
{
    return !request->no_symbols &&
           (request->verbosity.is_verbose || request->verbosity.shows_progress ||
            catalog->amounts.chunks >= LONG_SCAN_CHUNKS);
}

static bool is_absent(const struct module *module, struct path_rules *rules)
{
    /* Names such as [vdso] and <program> are no files. */
    if (module->path[0] == '[' || module->path[0] == '<')
        return false;
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(rules, module->path, module->build_id, &absence);
    bool is_found = file != NULL;
    elf_file_close(file);
    return !is_found;
}

/* Looks for a run's binaries before a long scan, while there is still time to supply them.
 * Collective. Warns of those that are missing or rebuilt. `structures` count on rank 0 only. */
static void binaries_check(const struct catalog *catalog,
                           const struct module_structures *structures, struct request *request,
                           const struct team *team)
{
    if (!is_worth_a_warning(catalog, request))
        return;
    const struct module *modules = catalog->modules.items;
    uint64_t *absent = allocate(catalog->modules.count, sizeof *absent);
    for (size_t i = team->rank; i < catalog->modules.count; i += team->size)
        absent[i] = is_absent(&modules[i], &request->rules);
    team_combine(team, absent, catalog->modules.count, TEAM_SUM);

    struct text_list ready_made = {0};
    for (size_t i = 0; team_is_root(team) && i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        if (text_equal(process->tracer, HPCRUN_TOOL) &&
            (i == 0 || !text_equal(process->source, process[-1].source)))
            ready_made_list(process->source, &ready_made);
    }
    char *names = NULL;
    size_t count = 0;
    for (size_t i = 0; team_is_root(team) && i < catalog->modules.count; i++)
        if (absent[i] && !structure_for_module(structures, &request->rules, modules[i].path) &&
            !ready_made_find(&ready_made, modules[i].path) && count++ < MOST_NAMED)
            text_append(&names, "%s%s", names ? ", " : "", modules[i].path);
    if (count > MOST_NAMED)
        text_append(&names, " and %zu more", count - MOST_NAMED);
    if (names)
        diagnose("warning: missing or rebuilt, so without source lines: %s; give -I or -R, now or "
                 "in a short second run on the result's profile.h5",
                 names);
    text_list_free(&ready_made);
    free(names);
    free(absent);
}

static const char DEFAULT_OUTPUT[] = "hpcmem-database";

struct job {
    struct request *request;
    const struct team *team;
    struct timings timings;
    struct ingest ingest;
    struct inputs inputs;
    struct destination destination;
    char *profile_path;

    /* The rest is rank 0's. */
    struct module_structures structures;
    struct profile profile;
    struct result result;
};

static const char *output_folder(const struct request *request)
{
    return request->output ? request->output : DEFAULT_OUTPUT;
}

/* Tries the user's formulas on the metrics that the scan will give. */
static bool check_metrics(const struct request *request, const struct scan_plan *plan,
                          const struct catalog *catalog, struct error *error)
{
    struct ledger ledger = scan_declare(plan, catalog);
    struct metrics metrics = {0};
    bool ok =
        ledger.metrics.count > 0 ||
        FAIL(error, "%s: the inputs hold no samples; record a longer run, or a more frequent event",
             plan->name);
    ok = ok && metrics_define(&metrics, &ledger.metrics, &ledger.formulas, &request->metrics,
                              &request->features, error);
    if (ok && ledger.metrics.count > 2 * MOST_UNIT_METRICS)
        ok = FAIL(error,
                  "%s: the inputs have %zu different metrics, and the limit is %d; analyze fewer "
                  "at a time",
                  plan->name, ledger.metrics.count, 2 * MOST_UNIT_METRICS);
    metrics_free(&metrics);
    ledger_free(&ledger);
    return ok;
}

static bool check_options_for_traces(struct request *request, const struct team *team,
                                     struct error *error)
{
    const struct catalog traced = {.has_traces = true};
    struct scan_plan plan = request_scan(request, &traced, team);
    bool ok = options_fit_catalog(request, &traced, error) &&
              check_metrics(request, &plan, &traced, error);
    text_list_free(&plan.setting_rows);
    return ok;
}

/* Collective. Everything that can be refused is refused before the long work starts. */
static bool prepare(struct job *job, struct error *error)
{
    struct request *request = job->request;
    if (!memory_budget_begin(request->memory, job->team, error) ||
        !inputs_find(&job->inputs, &job->ingest, error))
        return false;
    if (inputs_are_plain_traces(&job->inputs) &&
        !check_options_for_traces(request, job->team, error))
        return false;
    for (size_t i = 0; team_is_root(job->team) && i < request->structure_files.count; i++)
        if (!structure_read_xml(request->structure_files.items[i], &job->structures, error))
            break;
    if (!team_agree(job->team, error) ||
        !destination_begin(&job->destination, output_folder(request), DESTINATION_RESULT, request,
                           &job->inputs, job->team, error))
        return false;
    job->profile_path = path_join(job->destination.path, PROFILE_FILE);
    timings_charge(&job->timings, PHASE_INPUTS);
    return true;
}

/* Collective. */
static bool scan(struct job *job, struct catalog *catalog, struct error *error)
{
    struct request *request = job->request;
    struct scan_plan plan = request_scan(request, catalog, job->team);
    binaries_check(catalog, &job->structures, request, job->team);
    bool ok = options_fit_catalog(request, catalog, error) && scan_prepare(&plan, catalog, error) &&
              check_metrics(request, &plan, catalog, error) &&
              scan_run(&plan, catalog, job->profile_path, &job->timings, error);
    text_list_free(&plan.setting_rows);
    return ok;
}

/* Collective. Traces go through a store of their own, inside the unfinished result. */
static bool make_profile(struct job *job, struct error *error)
{
    const struct team *team = job->team;
    struct inputs *inputs = &job->inputs;
    char *store = path_join(job->destination.path, IMPORT_FOLDER);
    size_t doubted_parts = job->ingest.settings.keeps_going ? inputs->parts.count : 0;
    bool ok = true;
    if (inputs->traces.count > 0) {
        if (team_is_root(team))
            path_make_folders(store, error);
        ok = team_agree(team, error) &&
             import_traces(&inputs->traces, store, &job->ingest, &inputs->parts, error);
        timings_charge(&job->timings, PHASE_IMPORT);
    }
    struct catalog catalog = {0};
    ok = ok && catalog_read(&catalog, &inputs->parts, doubted_parts, team, error) &&
         scan(job, &catalog, error);
    catalog_free(&catalog);

    /* NFS cannot remove a folder while another rank still has a file open in it. */
    team_agree(team, error);
    if (team_is_root(team) && !error->is_interruption)
        remove_tree(store);
    free(store);
    return ok;
}

static bool open_result(struct job *job, struct error *error)
{
    struct request *request = job->request;
    const char *given = job->inputs.profile;
    return (!given || output_copy_file(given, job->destination.path, PROFILE_FILE, error)) &&
           profile_file_open(given ? given : job->profile_path, &job->profile, error) &&
           (!given || options_fit_profile(request, &job->profile, error)) &&
           driver_open(&job->result, &job->profile, &request->features, request->title,
                       &request->rules, error);
}

static struct offered_formats chosen_formats(const struct request *request)
{
    struct offered_formats formats = offered_formats(&request->features);
    uint64_t chosen = request->report.formats;
    size_t kept = 0;
    for (size_t i = 0; i < formats.count; i++)
        if (chosen ? chosen >> i & 1 : formats.items[i].type->is_default)
            formats.items[kept++] = formats.items[i];
    formats.count = kept;
    return formats;
}

static bool needs_view(const struct request *request)
{
    struct offered_formats formats = chosen_formats(request);
    bool is_needed = false;
    for (size_t i = 0; i < formats.count; i++)
        is_needed |= formats.items[i].type->needs_view;
    free(formats.items);
    return is_needed;
}

static bool write_result(struct job *job, struct error *error)
{
    const struct request *request = job->request;
    struct report report = {&job->result, job->destination.path, request->report.sections,
                            request->scan.top};
    struct offered_formats formats = chosen_formats(request);
    bool ok = true;
    for (size_t i = 0; ok && i < formats.count; i++)
        ok = formats.items[i].type->write(&report, error);
    free(formats.items);

    struct job_description description = {
        .title = request->title,
        .inputs = &request->operands,
        .rules = &request->rules,
        .structure_files = &request->structure_files,
        .metrics = &request->metrics,
        .options = request_given_settings(request, FOR_ANALYZE),
    };
    ok = ok && write_tables(&report, error) && write_config(&description, report.folder, error);
    text_list_free(&description.options);
    return ok;
}

static struct growth find_growth(const void *context)
{
    enum { BYTES_PER_NODE = 150 };
    const struct view *view = context;
    return (struct growth){view->has_contexts ? view->nodes.count * BYTES_PER_NODE : 0,
                           "the call tree has each source line once for each chain of calls that "
                           "reaches it, so allow more memory, or leave contexts out of -a"};
}

/* Collective. */
static bool drive(struct job *job, struct error *error)
{
    struct request *request = job->request;
    bool is_root = team_is_root(job->team);
    memory_budget_end_sharing(request->memory);
    memory_reuse_blocks();
    budget_watch_growth(find_growth, &job->result.view);
    if (is_root)
        open_result(job, error);
    if (!team_agree(job->team, error) || !correlate(&job->result, &job->structures, &request->rules,
                                                    !request->no_symbols, job->team, error))
        return false;
    bool has_result =
        is_root && driver_finish(&job->result, request->metrics, needs_view(request), error);
    timings_charge(&job->timings, PHASE_CORRELATE);
    if (has_result && write_result(job, error) && !request->verbosity.is_quiet)
        print_summary(&job->result, stdout);
    timings_charge(&job->timings, PHASE_WRITE);
    return destination_commit(&job->destination, job->team, error);
}

bool command_analyze(struct request *request, const struct team *team, struct error *error)
{
    struct job job = {.request = request,
                      .team = team,
                      .timings = timings_start(),
                      .ingest = request_ingest(request, team)};
    job.ingest.keeps_files_whole = request_adapt(request, &(struct catalog){0});
    bool ok = prepare(&job, error) && (job.inputs.profile || make_profile(&job, error)) &&
              drive(&job, error);
    if (ok && team_is_root(team) && !request->verbosity.is_quiet)
        diagnose("the full result is in %s", output_folder(request));
    if (ok && request->wants_stats)
        timings_print(&job.timings, team);

    budget_watch_growth(NULL, NULL);
    result_free(&job.result);
    profile_file_close(&job.profile);
    module_structures_free(&job.structures);
    free(job.profile_path);
    destination_end(&job.destination, error->is_interruption);
    inputs_free(&job.inputs);
    free(job.ingest.importers.items);
    return ok;
}
