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

char *catalog_name_processes(const struct catalog *catalog, uint64_t flag)
{
    enum { MOST_RANGES = 20 };
    const struct catalog_process *processes = catalog->processes.items;
    char *list = text_copy("");
    size_t count = 0;
    size_t ranges = 0;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        if (!(processes[i].flags & flag))
            continue;
        size_t first = i;
        while (i + 1 < catalog->processes.count && processes[i + 1].flags & flag)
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
                      struct publisher *publisher)
{
    uint64_t name = publisher_text(publisher, limit);
    table_add(limits, (uint64_t[]){name, ends_early, publisher_text(publisher, note)});
    publish_note(publisher, "%s", note);
}

void catalog_publish_limits(const struct catalog *catalog, struct publisher *publisher)
{
    struct table limits = table_create("limits", "", "limit:text ends_early note:text");
    for (size_t i = 0; i < COUNT_OF(limitations); i++) {
        if (!catalog_find_flagged(catalog, limitations[i].flag))
            continue;
        char *processes = catalog_name_processes(catalog, limitations[i].flag);
        char *note = text_format("The trace of %s %s.", processes, limitations[i].note);
        add_limit(&limits, limitations[i].word, limitations[i].flag & (unsigned)ENDED_EARLY, note,
                  publisher);
        free(note);
        free(processes);
    }
    for (size_t i = 0; i < catalog->left_out.count; i++) {
        char *note = text_format("A damaged input was left out: %s.", catalog->left_out.items[i]);
        add_limit(&limits, note, false, note, publisher);
        free(note);
    }
    if (catalog->has_samples)
        publish_note(publisher,
                     "Data addresses from perf are sampled: in the tables of lines, "
                     "regions and objects, each sample counts as one access to one byte.");
    for (size_t i = 0; i < catalog->units.count; i++) {
        const char *remark = catalog->units.items[i].label;
        if (catalog->units.items[i].row->kind != UNIT_REMARK ||
            (i > 0 && text_equal(remark, catalog->units.items[i - 1].label)))
            continue;
        if (text_ends_with(remark, LOST_IN_SIGNAL_HANDLERS))
            publish_note(publisher, "%s", remark);
        else
            add_limit(&limits, remark, false, remark, publisher);
    }
    publish_from_root(publisher, &limits);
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

static char *describe_tracer(const struct catalog_process *process)
{
    char *text = text_copy(process->tracer);
    for (size_t i = 0; i < COUNT_OF(limitations); i++)
        if (process->flags & limitations[i].flag)
            text_append(&text, ", %s", limitations[i].word);
    return text;
}

static void print_processes(const struct catalog *catalog, FILE *stream)
{
    static const char *const numbers[] = {"process", "rank",         "pid",     "threads",
                                          "modules", "instructions", "accesses"};
    static const char *const names[] = {"host", "tracer", "input"};
    struct amounts *amounts = allocate(catalog->processes.count, sizeof *amounts);
    for (size_t i = 0; i < catalog->segments.count; i++)
        add_segment(&amounts[catalog->segments.items[i].process], catalog->segments.items[i].row);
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
        grid_add(&grid, format_count(amounts[i].accesses).text);
        grid_add(&grid, process->host);
        grid_take(&grid, describe_tracer(process));
        grid_add(&grid, process->source);
    }
    putc('\n', stream);
    grid_print(&grid, stream);
    free(amounts);
}

void catalog_print(const struct catalog *catalog, const char *name, bool with_processes,
                   FILE *stream)
{
    struct amounts all = {0};
    for (size_t i = 0; i < catalog->segments.count; i++)
        add_segment(&all, catalog->segments.items[i].row);
    uint64_t bytes = 0;
    for (size_t i = 0; i < catalog->parts.count; i++)
        bytes += catalog->parts.items[i].bytes;
    const struct {
        const char *name;
        uint64_t value;
    } facts[] = {
        {"parts", catalog->parts.count},         {"chunks", all.chunks},
        {"processes", catalog->processes.count}, {"threads", catalog->threads.count},
        {"instructions", all.instructions},      {"data accesses", all.accesses},
        {"heap events", all.heap_events},        {"profile units", catalog->units.count},
    };
    write_plain_text(stream, name);
    fprintf(stream, ": trace store, schema version %" PRIu64 ", %s",
            catalog->parts.items[0].version, format_size(bytes).text);
    if (!(catalog->unit_kinds & ~UNIT_BIT(UNIT_REMARK)))
        fprintf(stream, ", %.3f bytes per reference",
                (double)bytes / (double)max_u64(all.instructions + all.accesses, 1));
    putc('\n', stream);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value > 0 || catalog->has_traces)
            fprintf(stream, "  %-14s %s\n", facts[i].name, format_count(facts[i].value).text);
    if (with_processes)
        print_processes(catalog, stream);
}
