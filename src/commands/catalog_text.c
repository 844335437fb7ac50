#include "commands/catalog_text.h"

#include "report/grid.h"
#include "system/escape.h"
#include "trace/limitations.h"

#include <inttypes.h>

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
    FOR_NAMED (struct limitation, limitation, limitations)
        if (process->flags & limitation->flag)
            text_append(&text, ", %s", limitation->name);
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
