/* `import` and `info`. */
#include "commands/destination.h"
#include "ingest/import_traces.h"
#include "ingest/store_catalog.h"
#include "scan/catalog_text.h"
#include "scan/memory_plan.h"
#include "scan/scan.h"

static bool check_importable(const struct inputs *inputs, struct error *error)
{
    if (inputs->profile || inputs->parts.count > 0)
        return FAIL(error, "%s: imported already; analyze it as it is, and import only what is not",
                    inputs->profile ? inputs->profile : inputs->parts.items[0]);
    return true;
}

bool command_import(struct job *job, const struct team *team, struct error *error)
{
    struct timings timings = timings_start();
    struct inputs inputs = {0};
    struct destination store = {0};
    struct catalog catalog = {0};
    bool ok = memory_plan_begin(job, team, error) && inputs_find(&inputs, job, team, error) &&
              check_importable(&inputs, error) &&
              destination_begin(&store, job->output, DESTINATION_STORE, job, &inputs, team, error);
    timings_charge(&timings, PHASE_INPUTS);
    ok = ok && import_traces(&inputs.traces, store.path, job, team, &inputs.parts, error) &&
         catalog_read(&catalog, &inputs.parts, 0, team, error) &&
         destination_commit(&store, team, error);
    timings_charge(&timings, PHASE_IMPORT);

    if (ok && team_is_root(team) && !job->quiet)
        catalog_print(&catalog, job->output, false, stdout);
    if (ok && team_is_root(team) && catalog_find_flagged(&catalog, PROCESS_CRASHED)) {
        char *processes = catalog_name_processes(&catalog, PROCESS_CRASHED);
        diagnose("warning: %s: the traced program crashed, so the trace of %s ends early",
                 job->output, processes);
        free(processes);
    }
    for (size_t i = 0; ok && team_is_root(team) && i < catalog.units.count; i++)
        if (catalog.units.items[i].row->kind == UNIT_REMARK)
            diagnose("warning: %s", catalog.units.items[i].label);
    if (ok && job->stats)
        timings_print(&timings, team);
    catalog_free(&catalog);
    destination_end(&store, error);
    inputs_free(&inputs);
    return ok;
}

bool command_info(struct job *job, const struct team *team, struct error *error)
{
    struct inputs inputs;
    struct catalog catalog = {0};
    bool ok = inputs_find(&inputs, job, team, error);
    if (ok && inputs.parts.count == 0)
        ok =
            FAIL(error, "%s: not a trace store; make one with hpcmem import", job->inputs.items[0]);
    ok = ok && catalog_read(&catalog, &inputs.parts, 0, team, error) &&
         (!job->verify || scan_verify(&catalog, job, team, error));
    if (ok && team_is_root(team) && !job->quiet) {
        catalog_print(&catalog, job->inputs.items[0], true, stdout);
        if (job->verify)
            puts("\nEvery chunk and table was read, and passes its checksum.");
    }
    catalog_free(&catalog);
    inputs_free(&inputs);
    return ok;
}
