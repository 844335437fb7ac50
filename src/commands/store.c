/* `import` and `info`. */
#include "commands/catalog_text.h"
#include "commands/commands.h"
#include "commands/destination.h"
#include "commands/memory_budget.h"
#include "commands/scan_options.h"
#include "ingest/import_traces.h"
#include "ingest/store_catalog.h"
#include "trace/limitations.h"

static bool check_importable(const struct inputs *inputs, struct error *error)
{
    if (inputs->profile || inputs->parts.count > 0)
        return FAIL(error, "%s: imported already; analyze it as it is, and import only what is not",
                    inputs->profile ? inputs->profile : inputs->parts.items[0]);
    return true;
}

bool command_import(struct request *request, const struct team *team, struct error *error)
{
    struct timings timings = timings_start();
    struct ingest ingest = request_ingest(request, team);
    struct inputs inputs = {0};
    struct destination store = {0};
    struct catalog catalog = {0};
    bool ok = memory_budget_begin(request->memory, team, error) &&
              inputs_find(&inputs, &ingest, error) && check_importable(&inputs, error) &&
              destination_begin(&store, request->output, DESTINATION_STORE, request, &inputs, team,
                                error);
    timings_charge(&timings, PHASE_INPUTS);
    ok = ok && import_traces(&inputs.traces, store.path, &ingest, &inputs.parts, error) &&
         catalog_read(&catalog, &inputs.parts, 0, team, error) &&
         destination_commit(&store, team, error);
    timings_charge(&timings, PHASE_IMPORT);

    if (ok && team_is_root(team) && !request->verbosity.is_quiet)
        catalog_print(&catalog, request->output, false, stdout);
    if (ok && team_is_root(team) && catalog_find_flagged(&catalog, PROCESS_CRASHED)) {
        char *processes = catalog_name_processes(&catalog, PROCESS_CRASHED);
        diagnose("warning: %s: the traced program crashed, so the trace of %s ends early",
                 request->output, processes);
        free(processes);
    }
    for (size_t i = 0; ok && team_is_root(team) && i < catalog.units.count; i++)
        if (catalog.units.items[i].row->kind == UNIT_REMARK)
            diagnose("warning: %s", catalog.units.items[i].label);
    if (ok && request->wants_stats)
        timings_print(&timings, team);
    catalog_free(&catalog);
    destination_end(&store, error->is_interruption);
    inputs_free(&inputs);
    free(ingest.importers.items);
    return ok;
}

bool command_info(struct request *request, const struct team *team, struct error *error)
{
    struct ingest ingest = request_ingest(request, team);
    struct inputs inputs;
    struct catalog catalog = {0};
    bool ok = inputs_find(&inputs, &ingest, error);
    if (ok && inputs.parts.count == 0)
        ok = FAIL(error, "%s: not a trace store; make one with hpcmem import",
                  request->operands.items[0]);
    ok = ok && catalog_read(&catalog, &inputs.parts, 0, team, error);
    if (ok && request->wants_verification) {
        struct scan_plan plan = request_scan(request, &catalog, team);
        ok = scan_verify(plan, &catalog, error);
        text_list_free(&plan.setting_rows);
    }
    if (ok && team_is_root(team) && !request->verbosity.is_quiet) {
        catalog_print(&catalog, request->operands.items[0], true, stdout);
        if (request->wants_verification)
            puts("\nEvery chunk and table was read, and passes its checksum.");
    }
    catalog_free(&catalog);
    inputs_free(&inputs);
    free(ingest.importers.items);
    return ok;
}
