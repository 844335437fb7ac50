/* `import` and `info`. */
#include "commands/commands.h"
#include "commands/destination.h"
#include "commands/memory_budget.h"
#include "commands/scan_options.h"
#include "ingest/store_catalog.h"
#include "ingest/store_conversion.h"
#include "machine/machine.h"
#include "report/grid.h"
#include "store/trace_part.h"
#include "trace/limitations.h"

#include <inttypes.h>

static char *describe_tracer(const struct catalog_process *process)
{
    char *text = text_copy(process->tracer);
    FOR_NAMED (struct limitation, limitation, limitations)
        if (process->flags & limitation->flag)
            text_append(&text, ", %s", limitation->name);
    return text;
}

static void print_processes(const struct catalog *catalog, FILE *stream)
{
    static const char *const numbers[] = {"process", "rank",         "pid",     "threads",
                                          "modules", "instructions", "accesses"};
    static const char *const names[] = {"host", "cpus", "tracer", "input"};
    struct amounts *amounts = allocate(catalog->processes.count, sizeof *amounts);
    for (size_t i = 0; i < catalog->threads.count; i++)
        amounts_add(&amounts[catalog->threads.items[i].process], catalog->threads.items[i].amounts);
    struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        grid_add_column(&grid, numbers[i], false);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        grid_add_column(&grid, names[i], true);

    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        grid_take(&grid, text_format("%zu", i));
        grid_take(&grid, process->rank == NO_VALUE ? text_copy("")
                                                   : text_format("%" PRIu64, process->rank));
        grid_take(&grid, text_format("%" PRIu64, process->pid));
        grid_add(&grid, format_count(process->threads).text);
        grid_add(&grid, format_count(process->row->mappings).text);
        grid_add(&grid, format_count(amounts[i].instructions).text);
        grid_add(&grid, format_count(amounts[i].addresses).text);
        grid_add(&grid, process->host);
        struct machine machine;
        grid_add(&grid, machine_read(&machine, catalog->parts.items[process->part].machine)
                            ? machine.cpus
                            : "");
        grid_take(&grid, describe_tracer(process));
        grid_add(&grid, process->source);
    }
    putc('\n', stream);
    grid_print(&grid, stream);
    free(amounts);
}

/* Each distinct one once. */
static void print_machines(const struct catalog *catalog, FILE *stream)
{
    struct string_pool machines = {0};
    FOR_EACH (const struct part_header, part, &catalog->parts) {
        struct machine machine;
        if (!machine_read(&machine, part->machine))
            continue;
        char *caches = caches_describe(machine.caches);
        string_pool_take(&machines, text_format("%s: %s, for %s core%s; pages of %s", machine.name,
                                                caches, format_count(machine.sharing_cores).text,
                                                plural_ending(machine.sharing_cores),
                                                format_size(machine.page_size).text));
        free(caches);
    }
    for (size_t i = 0; i < machines.strings.count; i++) {
        fprintf(stream, "  %-14s ", "machine");
        write_plain_text(stream, machines.strings.items[i]);
        putc('\n', stream);
    }
    string_pool_free(&machines);
}

/* What a store holds, in words. */
static void catalog_print(const struct catalog *catalog, const char *name, bool with_processes,
                          FILE *stream)
{
    struct amounts all = catalog->amounts;
    uint64_t bytes = 0;
    for (size_t i = 0; i < catalog->parts.count; i++)
        bytes += catalog->parts.items[i].bytes;
    const struct {
        const char *name;
        uint64_t value;
    } facts[] = {
        {"parts", catalog->parts.count},         {"chunks", all.chunks},
        {"processes", catalog->processes.count}, {"threads", catalog->threads.count},
        {"instructions", all.instructions},      {"data accesses", all.addresses},
        {"heap events", all.heap_events},        {"profile units", catalog->units.count},
    };
    write_plain_text(stream, name);
    fprintf(stream, ": trace store, schema version %" PRIu64 ", %s",
            catalog->parts.items[0].version, format_size(bytes).text);
    if (!(catalog->unit_kinds & ~UNIT_BIT(UNIT_REMARK)))
        fprintf(stream, ", %.3f bytes per reference",
                (double)bytes / (double)max_u64(all.instructions + all.addresses, 1));
    putc('\n', stream);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value > 0 || catalog->has_traces)
            fprintf(stream, "  %-14s %s\n", facts[i].name, format_count(facts[i].value).text);
    print_machines(catalog, stream);
    if (with_processes)
        print_processes(catalog, stream);
}

static bool refuse_imported(const char *path, struct error *error)
{
    return FAIL(error, "%s: imported already; analyze it as it is, and import only what is not",
                path);
}

static bool check_convertible(const struct catalog *catalog, struct error *error)
{
    const struct part_header *first = catalog->parts.items;
    const struct part_header *last = ARRAY_LAST(&catalog->parts);
    if (!text_equal(first->set, last->set))
        return FAIL(error, "%s: a part of another store than %s; convert one store at a time",
                    last->path, first->path);
    return first->version < TRACE_PART_VERSION || refuse_imported(first->path, error);
}

/* Collective. A store is imported only to convert it, which `old` then describes. */
static bool check_importable(const struct inputs *inputs, struct catalog *old,
                             const struct team *team, struct error *error)
{
    if (inputs->profile || (inputs->parts.count > 0 && inputs->traces.count > 0))
        return refuse_imported(inputs->profile ? inputs->profile : inputs->parts.items[0], error);
    return inputs->parts.count == 0 ||
           (catalog_read(old, &inputs->parts, 0, team, error) && check_convertible(old, error));
}

bool command_import(struct request *request, const struct team *team, struct error *error)
{
    struct timings timings = timings_start();
    struct ingest ingest = request_ingest(request, team);
    struct inputs inputs = {0};
    struct destination store = {0};
    struct catalog old = {0};
    struct catalog catalog = {0};
    struct text_list parts = {0};
    bool ok = memory_budget_begin(request->memory, team, error) &&
              inputs_find(&inputs, &ingest, error) &&
              check_importable(&inputs, &old, team, error) &&
              destination_begin(&store, request->output, DESTINATION_STORE, request, &inputs, team,
                                error);
    timings_charge(&timings, PHASE_INPUTS);
    ok =
        ok &&
        (old.parts.count > 0 ? store_convert(&old, store.path, team, &parts, error)
                             : import_traces(&inputs.traces, store.path, &ingest, &parts, error)) &&
        catalog_read(&catalog, &parts, 0, team, error) && destination_commit(&store, team, error);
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
    catalog_free(&old);
    catalog_free(&catalog);
    text_list_free(&parts);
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
