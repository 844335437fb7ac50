#include "pipeline/catalog_text.h"

#include "base/output.h"
#include "report/grid.h"

#include <inttypes.h>

static const struct {
    enum process_flag flag;
    const char *word;
    const char *note;
} limitations[] = {
    {PROCESS_FILTERED, "filtered",
     "was filtered through a cache, so its counts are that cache's misses, not the program's "
     "references"},
    {PROCESS_SAMPLED, "sampled", "was recorded in windows, so it is a sample of the run"},
    {PROCESS_BY_CORE, "core-sharded",
     "is split by core, so timestamps give the order of a thread's turns, which misses and reuse "
     "distances depend on"},
    {PROCESS_REBUILT, "rebuilt code only",
     "has no instruction fetches, and nothing of code that was not built with hpcmem cc, such as "
     "MPI, OpenMP and the C library"},

    {PROCESS_CRASHED, "crashed", "ends where the program crashed"},
    {PROCESS_NO_DATA, "instructions only", "has instructions but no data accesses"},
};

void catalog_add_notes(const struct run *run, struct results *results)
{
    for (size_t i = 0; i < COUNT_OF(limitations); i++) {
        const struct run_process *process = run_find_flagged(run, limitations[i].flag);
        if (process)
            results_note(results, "The trace of process %td %s.", process - run->processes.items,
                         limitations[i].note);
    }
    for (size_t i = 0; i < run->left_out.count; i++)
        results_note(results, "A damaged input was left out: %s.", run->left_out.items[i]);
    if (run->has_samples)
        results_note(results, "Data addresses from perf are sampled: in the tables of lines, "
                              "regions and objects, each sample counts as one access to one byte.");
    for (size_t i = 0; i < run->units.count; i++)
        if (run->units.items[i].row->kind == UNIT_REMARK &&
            (i == 0 || !text_equal(run->units.items[i].label, run->units.items[i - 1].label)))
            results_note(results, "%s", run->units.items[i].label);
}

struct amounts {
    uint64_t instructions;
    uint64_t accesses;
    uint64_t chunks;
    uint64_t heap_events;
};

static void add_segment(struct amounts *amounts, const struct segment_row *row)
{
    amounts->instructions += row->instructions;
    amounts->accesses += row->addresses;
    amounts->chunks += row->chunks;
    amounts->heap_events += row->heap_events;
}

static char *describe_tracer(const struct run_process *process)
{
    char *text = text_copy(process->tracer);
    for (size_t i = 0; i < COUNT_OF(limitations); i++)
        if (process->flags & limitations[i].flag)
            text_append(&text, ", %s", limitations[i].word);
    return text;
}

static void print_processes(const struct run *run, FILE *stream)
{
    static const char *const numbers[] = {"process", "rank",         "pid",     "threads",
                                          "modules", "instructions", "accesses"};
    static const char *const names[] = {"host", "tracer", "input"};
    struct amounts *amounts = allocate(run->processes.count, sizeof *amounts);
    for (size_t i = 0; i < run->segments.count; i++)
        add_segment(&amounts[run->segments.items[i].process], run->segments.items[i].row);
    struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        grid_add_column(&grid, numbers[i], false);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        grid_add_column(&grid, names[i], true);

    for (size_t i = 0; i < run->processes.count; i++) {
        const struct run_process *process = &run->processes.items[i];
        grid_take(&grid, text_format("%zu", i));
        grid_take(&grid, process->rank == NO_VALUE ? text_copy("")
                                                   : text_format("%" PRIu64, process->rank));
        grid_take(&grid, text_format("%" PRIu64, process->pid));
        grid_add(&grid, format_count(process->threads).text);
        grid_add(&grid, format_count(process->row->mappings).text);
        grid_add(&grid, format_count(amounts[i].instructions).text);
        grid_add(&grid, format_count(amounts[i].accesses).text);
        grid_add(&grid, process->host);
        grid_take(&grid, describe_tracer(process));
        grid_add(&grid, process->source);
    }
    putc('\n', stream);
    grid_print(&grid, stream);
    free(amounts);
}

void catalog_print(const struct run *run, const char *name, bool with_processes, FILE *stream)
{
    struct amounts all = {0};
    for (size_t i = 0; i < run->segments.count; i++)
        add_segment(&all, run->segments.items[i].row);
    uint64_t bytes = 0;
    for (size_t i = 0; i < run->parts.count; i++)
        bytes += run->parts.items[i].bytes;
    const struct {
        const char *name;
        uint64_t value;
    } facts[] = {
        {"parts", run->parts.count},         {"chunks", all.chunks},
        {"processes", run->processes.count}, {"threads", run->threads.count},
        {"instructions", all.instructions},  {"data accesses", all.accesses},
        {"heap events", all.heap_events},    {"profile units", run->units.count},
    };
    write_plain_text(stream, name);
    fprintf(stream, ": trace store, schema version %" PRIu64 ", %s", run->parts.items[0].version,
            format_size(bytes).text);
    if (run->units.count == 0)
        fprintf(stream, ", %.3f bytes per reference",
                (double)bytes / (double)max_u64(all.instructions + all.accesses, 1));
    putc('\n', stream);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value > 0 || run->has_traces)
            fprintf(stream, "  %-14s %s\n", facts[i].name, format_count(facts[i].value).text);
    if (with_processes)
        print_processes(run, stream);
}
