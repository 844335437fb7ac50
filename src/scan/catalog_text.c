#include "scan/catalog_text.h"

#include "record/tracer.h"
#include "report/grid.h"
#include "system/output.h"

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
    {PROCESS_WINDOW, "windowed", "holds only the part of the run in which recording was on"},
    {PROCESS_BY_CORE, "core-sharded",
     "is split by core, so timestamps give the order of a thread's turns, which misses and reuse "
     "distances depend on"},
    {PROCESS_REBUILT, "rebuilt code only",
     "has no instruction fetches, and nothing of code that was not built with hpcmem cc, such as "
     "MPI, OpenMP and the C library"},
    {PROCESS_CRASHED, "crashed", "ends where the program crashed"},
    {PROCESS_FULL, "cut", "ends where it reached --max-size"},
    {PROCESS_FAILED, "failed", "is of a program that exited with a failure"},
    {PROCESS_NO_DATA, "instructions only", "has instructions but no data accesses"},
};

/* Those whose traces end at no chosen point. */
enum { ENDED_EARLY = PROCESS_CRASHED | PROCESS_FULL };

char *catalog_name_processes(const struct run *run, uint64_t flag)
{
    enum { MOST_RANGES = 20 };
    const struct run_process *processes = run->processes.items;
    char *list = text_copy("");
    size_t count = 0;
    size_t ranges = 0;
    for (size_t i = 0; i < run->processes.count; i++) {
        if (!(processes[i].flags & flag))
            continue;
        size_t first = i;
        while (i + 1 < run->processes.count && processes[i + 1].flags & flag)
            i++;
        count += i + 1 - first;
        if (++ranges <= MOST_RANGES)
            text_append(&list, "%s%zu", *list ? ", " : "", first);
        if (ranges <= MOST_RANGES && first < i)
            text_append(&list, "-%zu", i);
    }
    char *name = count == 1 ? text_format("process %s", list)
                            : text_format("each of %s processes (%s%s)", format_count(count).text,
                                          list, ranges > MOST_RANGES ? " and others" : "");
    free(list);
    return name;
}

static void add_limit(struct table *limits, const char *limit, bool ends_early, const char *note,
                      struct results *results)
{
    uint64_t name = results_text(results, limit);
    table_add(limits, (uint64_t[]){name, ends_early, results_text(results, note)});
    results_note(results, "%s", note);
}

void catalog_publish_limits(const struct run *run, struct results *results)
{
    struct table limits = table_create("limits", "", "limit:text ends_early note:text");
    for (size_t i = 0; i < COUNT_OF(limitations); i++) {
        if (!run_find_flagged(run, limitations[i].flag))
            continue;
        char *processes = catalog_name_processes(run, limitations[i].flag);
        char *note = text_format("The trace of %s %s.", processes, limitations[i].note);
        add_limit(&limits, limitations[i].word, limitations[i].flag & (unsigned)ENDED_EARLY, note,
                  results);
        free(note);
        free(processes);
    }
    for (size_t i = 0; i < run->left_out.count; i++) {
        char *note = text_format("A damaged input was left out: %s.", run->left_out.items[i]);
        add_limit(&limits, note, false, note, results);
        free(note);
    }
    if (run->has_samples)
        results_note(results, "Data addresses from perf are sampled: in the tables of lines, "
                              "regions and objects, each sample counts as one access to one byte.");
    for (size_t i = 0; i < run->units.count; i++) {
        const char *remark = run->units.items[i].label;
        if (run->units.items[i].row->kind != UNIT_REMARK ||
            (i > 0 && text_equal(remark, run->units.items[i - 1].label)))
            continue;
        if (text_ends_with(remark, LOST_IN_SIGNAL_HANDLERS))
            results_note(results, "%s", remark);
        else
            add_limit(&limits, remark, false, remark, results);
    }
    results_publish_from_root(results, &limits);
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
    if (!(run->unit_kinds & ~UNIT_BIT(UNIT_REMARK)))
        fprintf(stream, ", %.3f bytes per reference",
                (double)bytes / (double)max_u64(all.instructions + all.accesses, 1));
    putc('\n', stream);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value > 0 || run->has_traces)
            fprintf(stream, "  %-14s %s\n", facts[i].name, format_count(facts[i].value).text);
    if (with_processes)
        print_processes(run, stream);
}
