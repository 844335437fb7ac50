/* The main job: import what needs it, scan, reduce, correlate, write. */
#include "commands/binary_check.h"
#include "commands/destination.h"
#include "commands/needs.h"
#include "commands/scan_settings.h"
#include "driver/correlate.h"
#include "ingest/import_traces.h"
#include "ingest/store_catalog.h"
#include "scan/memory_plan.h"
#include "scan/scan.h"
#include "store/profile_file.h"
#include "system/budget.h"

static const char DEFAULT_OUTPUT[] = "hpcmem-database";

struct analysis_run {
    struct job *job;
    const struct team *team;
    struct timings timings;
    struct inputs inputs;
    struct destination destination;
    char *profile_path;
    /* The rest is rank 0's. */
    struct module_structures structures;
    struct profile profile;
    struct result result;
};

static const char *output_folder(const struct job *job)
{
    return job->output ? job->output : DEFAULT_OUTPUT;
}

/* Collective. Everything that can be refused is refused before the long work starts. */
static bool prepare(struct analysis_run *run, struct error *error)
{
    const struct job *job = run->job;
    if (!memory_plan_begin(job, run->team, error) ||
        !inputs_find(&run->inputs, job, run->team, error))
        return false;
    if (inputs_are_plain_traces(&run->inputs) && !scan_check_metrics(job, error))
        return false;
    for (size_t i = 0; team_is_root(run->team) && i < job->structure_files.count; i++)
        if (!structure_read_xml(job->structure_files.items[i], &run->structures, error))
            break;
    if (!team_agree(run->team, error) ||
        !destination_begin(&run->destination, output_folder(job), DESTINATION_RESULT, job,
                           &run->inputs, run->team, error))
        return false;
    run->profile_path = path_join(run->destination.path, "profile.h5");
    timings_charge(&run->timings, PHASE_INPUTS);
    return true;
}

/* Collective. Traces go through a store of their own, inside the unfinished result. */
static bool reduce_traces(struct analysis_run *run, struct error *error)
{
    const struct team *team = run->team;
    struct inputs *inputs = &run->inputs;
    char *store = path_join(run->destination.path, IMPORT_FOLDER);
    size_t doubted_parts = run->job->keeps_going ? inputs->parts.count : 0;
    bool ok = true;
    if (inputs->traces.count > 0) {
        if (team_is_root(team))
            path_make_folders(store, error);
        ok = team_agree(team, error) &&
             import_traces(&inputs->traces, store, run->job, team, &inputs->parts, error);
        timings_charge(&run->timings, PHASE_IMPORT);
    }
    struct catalog catalog = {0};
    ok = ok && catalog_read(&catalog, &inputs->parts, doubted_parts, team, error);
    if (ok)
        binaries_check(&catalog, &run->structures, run->job, team);
    ok = ok && scan_run(&catalog, run->job, run->profile_path, team, &run->timings, error);
    catalog_free(&catalog);
    /* NFS cannot remove a folder while another rank still has a file open in it. */
    team_agree(team, error);
    if (team_is_root(team) && !error->is_interruption)
        path_remove_tree(store);
    free(store);
    return ok;
}

static bool open_profile(struct analysis_run *run, struct error *error)
{
    const char *given = run->inputs.profile;
    return (!given || output_copy_file(given, run->destination.path, "profile.h5", error)) &&
           profile_file_open(given ? given : run->profile_path, &run->profile, error) &&
           scan_settings_check(run->job, &run->profile, error) &&
           needs_check(run->job, needs_met_by_profile(&run->profile), error) &&
           result_open(&run->result, &run->profile, run->job->title, &run->job->rules, error);
}

static bool write_result(struct analysis_run *run, struct error *error)
{
    const struct job *job = run->job;
    struct report report = {
        .result = &run->result,
        .folder = run->destination.path,
        .sections = job->sections ? job->sections : ~0U,
        .top = job->analysis.top,
    };
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        bool is_wanted = job->formats ? job->formats >> i & 1 : report_formats[i].is_default;
        if (is_wanted && !report_formats[i].write(&report, error))
            return false;
    }
    struct run_description description = {
        .title = job->title,
        .inputs = &job->inputs,
        .rules = &job->rules,
        .structure_files = &job->structure_files,
        .metrics = &job->metrics,
        .options = &job->recorded_options,
    };
    return write_tables(&report, error) && write_config(&description, report.folder, error);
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
static bool drive(struct analysis_run *run, struct error *error)
{
    struct job *job = run->job;
    bool is_root = team_is_root(run->team);
    memory_plan_end_sharing(job);
    budget_watch_growth(find_growth, &run->result.view);
    if (is_root)
        open_profile(run, error);
    if (!team_agree(run->team, error))
        return false;
    correlate(&run->result, &run->structures, job, run->team);
    bool has_profile = is_root && result_finish(&run->result, &job->metrics, error);
    timings_charge(&run->timings, PHASE_CORRELATE);
    if (has_profile && write_result(run, error) && !job->quiet)
        write_summary(&run->result, stdout, error);
    timings_charge(&run->timings, PHASE_WRITE);
    return destination_commit(&run->destination, run->team, error);
}

bool command_analyze(struct job *job, const struct team *team, struct error *error)
{
    struct analysis_run run = {.job = job, .team = team, .timings = timings_start()};
    bool ok = prepare(&run, error) && (run.inputs.profile || reduce_traces(&run, error)) &&
              drive(&run, error);
    if (ok && team_is_root(team) && !job->quiet)
        diagnose("the full result is in %s", output_folder(job));
    if (ok && job->stats)
        timings_print(&run.timings, team);

    budget_watch_growth(NULL, NULL);
    result_free(&run.result);
    profile_file_close(&run.profile);
    for (size_t i = 0; i < run.structures.count; i++)
        module_structure_free(&run.structures.items[i]);
    free(run.structures.items);
    free(run.profile_path);
    destination_end(&run.destination, error);
    inputs_free(&run.inputs);
    return ok;
}
