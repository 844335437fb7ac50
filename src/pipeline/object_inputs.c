#include "pipeline/object_inputs.h"

#include "binary/program.h"

static void pack_variables(const struct module *module, struct path_rules *rules,
                           struct buffer *packed)
{
    struct variables variables = {0};
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(rules, module->path, module->build_id, &absence);
    if (file) {
        struct program *program = program_open(file, rules);
        for (size_t i = 0; i < program->symbols.variables.count; i++) {
            struct address_range range = program->symbols.variables.items[i].range;
            ARRAY_PUSH(&variables, ((struct variable){range.start, range.end}));
        }
        program_close(program);
    }
    PACK_ARRAY(packed, &variables);
    free(variables.items);
}

struct variables *variables_read(const struct run *run, struct job *job, const struct team *team)
{
    struct buffer packed = {0};
    for (size_t i = FIRST_REAL_MODULE + team->rank; i < run->modules.count && !job->no_symbols;
         i += team->size) {
        pack_u64(&packed, i);
        pack_variables(&run->modules.items[i], &job->rules, &packed);
    }
    team_gather_all(team, &packed);
    struct variables *variables = allocate(run->modules.count, sizeof *variables);
    for (struct unpacker unpacker = {.buffer = &packed}; unpack_has_more(&unpacker);) {
        struct variables *of_module = &variables[unpack_u64(&unpacker)];
        UNPACK_ARRAY(&unpacker, of_module);
    }
    free(packed.items);
    return variables;
}

void variables_free(struct variables *variables, const struct run *run)
{
    for (size_t i = 0; variables && i < run->modules.count; i++)
        free(variables[i].items);
    free(variables);
}

static void read_segment(struct heap_history *history, struct chunk_reader *reader,
                         const struct run_segment *segment, bool needs_clock, struct error *error)
{
    const struct segment_row *row = segment->row;
    struct trace_part *part = chunk_reader_part(reader, segment->part, error);
    if (!part)
        return;
    if (needs_clock) {
        struct mark_row *marks =
            trace_part_read_rows(part, TRACE_MARKS, row->first_mark, row->marks, error);
        heap_history_add_marks(history, marks, row->marks, segment->position);
        free(marks);
    }
    struct heap_row *events =
        trace_part_read_rows(part, TRACE_HEAP, row->first_heap_event, row->heap_events, error);
    heap_history_add_events(history, events, row->heap_events, segment->position);
    free(events);
}

bool heap_history_read(struct heap_history *history, struct chunk_reader *reader, uint32_t process,
                       struct error *error)
{
    const struct run *run = reader->run;
    const struct run_process *owner = &run->processes.items[process];
    const struct run_thread *last = &run->threads.items[owner->first_thread + owner->threads - 1];
    const struct run_segment *first =
        &run->segments.items[run->threads.items[owner->first_thread].first_segment];
    const struct run_segment *end = run->segments.items + last->first_segment + last->segments;
    uint64_t events = 0;
    for (const struct run_segment *segment = first; segment < end; segment++)
        events += segment->row->heap_events;

    heap_history_free(history);
    for (const struct run_segment *segment = first; events > 0 && segment < end; segment++) {
        if (segment == first || segment->thread != segment[-1].thread)
            heap_history_add_thread(history);
        read_segment(history, reader, segment, owner->threads > 1, error);
    }
    heap_history_finish(history);
    return !error_is_set(error);
}
