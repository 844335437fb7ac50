#include "trace/catalog.h"

#include "base/string_pool.h"
#include "ledger/places.h"
#include "system/path.h"
#include "trace/load_map.h"

#include <string.h>

static int compare_modules(const void *left, const void *right)
{
    const struct module *a = left;
    const struct module *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : strcmp(a->build_id, b->build_id);
}

static struct module module_of(const struct part_header *part, size_t mapping)
{
    const struct mapping_row *row = &part->mappings.items[mapping];
    return (struct module){part_text(part, row->path), part_text(part, row->build_id)};
}

static void collect_modules(struct run *run)
{
    ARRAY_PUSH(&run->modules, ((struct module){"<unknown module>", ""}));
    ARRAY_PUSH(&run->modules, ((struct module){"<ambiguous>", ""}));
    struct string_pool texts = {0};
    struct pair_map seen = {0};
    for (size_t p = 0; p < run->parts.count; p++) {
        for (size_t m = 0; m < run->parts.items[p].mappings.count; m++) {
            struct module module = module_of(&run->parts.items[p], m);
            uint32_t path = string_pool_number(&texts, module.path);
            if ((*pair_map_slot(&seen, path, string_pool_number(&texts, module.build_id)))++ == 0)
                ARRAY_PUSH(&run->modules, module);
        }
    }
    pair_map_free(&seen);
    string_pool_free(&texts);
}

static void number_modules(struct run *run)
{
    struct module *real = run->modules.items + FIRST_REAL_MODULE;
    size_t count = run->modules.count - FIRST_REAL_MODULE;
    array_sort(real, count, sizeof *real, compare_modules);
    run->mapping_modules = allocate(run->parts.count, sizeof(uint32_t *));
    for (size_t p = 0; p < run->parts.count; p++) {
        const struct part_header *part = &run->parts.items[p];
        run->mapping_modules[p] = allocate(part->mappings.count, sizeof(uint32_t));
        for (size_t m = 0; m < part->mappings.count; m++) {
            struct module key = module_of(part, m);
            const struct module *found = bsearch(&key, real, count, sizeof key, compare_modules);
            run->mapping_modules[p][m] = (uint32_t)(found - run->modules.items);
        }
    }
}

/* Finds the process that a row describes: within one set, it is the same source, host and pid. */
struct process_index {
    struct string_pool origins;
    struct pair_map numbers;
};

static uint32_t find_process(struct run *run, struct process_index *index, uint32_t part,
                             const struct process_row *row)
{
    const struct part_header *header = &run->parts.items[part];
    struct run_process process = {
        .source = part_text(header, row->source),
        .host = part_text(header, row->host),
        .tracer = part_text(header, row->tracer),
        .pid = row->pid,
        .rank = row->rank,
        .start_time = NO_VALUE,
        .part = part,
        .row = row,
    };
    char *origin =
        text_format("%s\n%s\n%ju\n%s", header->set, process.host, row->rank, process.source);
    uint32_t number =
        pair_map_number(&index->numbers, string_pool_number(&index->origins, origin), row->pid);
    free(origin);
    if (number == run->processes.count)
        ARRAY_PUSH(&run->processes, process);
    run->processes.items[number].flags |= row->flags;
    return number;
}

static void collect_part(struct run *run, struct process_index *index, uint32_t part)
{
    const struct part_header *header = &run->parts.items[part];
    uint32_t *numbers = allocate(header->processes.count, sizeof *numbers);
    for (size_t i = 0; i < header->processes.count; i++)
        numbers[i] = find_process(run, index, part, &header->processes.items[i]);

    for (size_t i = 0; i < header->segments.count; i++) {
        const struct segment_row *row = &header->segments.items[i];
        struct run_process *process = &run->processes.items[numbers[row->process]];
        process->start_time = min_u64(process->start_time, row->timestamp);
        struct run_segment segment = {
            .row = row,
            .part = part,
            .process = numbers[row->process],
            .in_main_thread = row->tid == process->pid,
        };
        ARRAY_PUSH(&run->segments, segment);
    }
    free(numbers);
}

struct sortable_process {
    struct run_process process;
    const char *store;
    uint32_t old_number;
};

static int compare_processes(const void *left, const void *right)
{
    const struct sortable_process *a = left;
    const struct sortable_process *b = right;
    int order = compare_u64(a->process.rank, b->process.rank);
    order = order ? order : text_compare_natural(a->process.host, b->process.host);
    order = order ? order : compare_u64(a->process.pid, b->process.pid);
    order = order ? order : compare_u64(a->process.start_time, b->process.start_time);
    order = order ? order : text_compare_natural(a->process.source, b->process.source);
    return order ? order : text_compare_natural(a->store, b->store);
}

static void number_processes(struct run *run)
{
    size_t count = run->processes.count;
    struct sortable_process *sorted = allocate(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++) {
        struct run_process process = run->processes.items[i];
        sorted[i] = (struct sortable_process){process, run->parts.items[process.part].path, i};
    }
    array_sort(sorted, count, sizeof *sorted, compare_processes);

    uint32_t *new_number = allocate(count, sizeof *new_number);
    for (uint32_t i = 0; i < count; i++) {
        run->processes.items[i] = sorted[i].process;
        new_number[sorted[i].old_number] = i;
    }
    for (size_t i = 0; i < run->segments.count; i++)
        run->segments.items[i].process = new_number[run->segments.items[i].process];
    free(new_number);
    free(sorted);
}

static int compare_segments(const void *left, const void *right)
{
    const struct run_segment *a = left;
    const struct run_segment *b = right;
    int order = compare_u64(a->process, b->process);
    order = order ? order : b->in_main_thread - a->in_main_thread;
    order = order ? order : compare_u64(a->row->tid, b->row->tid);
    order = order ? order : compare_u64(a->row->order_time, b->row->order_time);
    order = order ? order : compare_u64(a->row->order_file, b->row->order_file);
    return order ? order : compare_u64(a->row->order_piece, b->row->order_piece);
}

static void number_threads(struct run *run)
{
    ARRAY_SORT(&run->segments, compare_segments);
    for (size_t i = 0; i < run->segments.count; i++) {
        struct run_segment *segment = &run->segments.items[i];
        const struct segment_row *row = segment->row;
        if (i == 0 || segment->process != segment[-1].process || row->tid != segment[-1].row->tid) {
            struct run_process *process = &run->processes.items[segment->process];
            if (process->threads++ == 0)
                process->first_thread = (uint32_t)run->threads.count;
            struct run_thread started = {
                .process = segment->process,
                .tid = row->tid,
                .first_segment = i,
                .stack_low = NO_VALUE,
            };
            ARRAY_PUSH(&run->threads, started);
        }
        struct run_thread *thread = ARRAY_LAST(&run->threads);
        if (thread->segments++ > 0)
            segment->position = segment[-1].position + segment[-1].row->blocks;
        thread->stack_low = min_u64(thread->stack_low, row->stack_low);
        thread->stack_high = max_u64(thread->stack_high, row->stack_high);
        segment->thread = (uint32_t)(run->threads.count - 1);
    }
}

static int compare_units(const void *left, const void *right)
{
    const struct run_unit *a = left;
    const struct run_unit *b = right;
    int order = compare_u64(a->thread + 1U, b->thread + 1U);
    order = order ? order : text_compare_natural(a->label, b->label);
    order = order ? order : compare_u64(a->part, b->part);
    return order ? order : compare_u64(a->row->first_row, b->row->first_row);
}

static void collect_units(struct run *run)
{
    struct pair_map threads = {0}; /* by part and segment */
    for (size_t i = 0; i < run->segments.count; i++) {
        const struct run_segment *segment = &run->segments.items[i];
        const struct segment_row *first = run->parts.items[segment->part].segments.items;
        bool is_traced = run_is_traced(run, segment->process);
        run->has_traces |= is_traced;
        run->has_samples |= !is_traced && segment->row->chunks > 0;
        *pair_map_slot(&threads, segment->part, (uint64_t)(segment->row - first)) =
            segment->thread + 1;
    }

    for (uint32_t part = 0; part < run->parts.count; part++) {
        const struct part_header *header = &run->parts.items[part];
        for (size_t i = 0; i < header->units.count; i++) {
            const struct unit_row *row = &header->units.items[i];
            uint32_t thread = (uint32_t)pair_map_get(&threads, part, row->segment) - 1;
            ARRAY_PUSH(&run->units,
                       ((struct run_unit){row, part_text(header, row->label), part, thread}));
            run->unit_kinds |= UNIT_BIT(row->kind);
        }
    }
    pair_map_free(&threads);
    ARRAY_SORT(&run->units, compare_units);

    run->place_module = (uint32_t)run->modules.count;
    if (run->units.count > 0)
        ARRAY_PUSH(&run->modules, ((struct module){PLACE_MODULE_PATH, ""}));
}

void run_build(struct run *run)
{
    collect_modules(run);
    number_modules(run);

    struct process_index index = {0};
    for (uint32_t part = 0; part < run->parts.count; part++)
        collect_part(run, &index, part);
    pair_map_free(&index.numbers);
    string_pool_free(&index.origins);
    number_processes(run);
    number_threads(run);
    collect_units(run);
}

void run_free(struct run *run)
{
    for (size_t part = 0; part < run->parts.count; part++) {
        part_header_free(&run->parts.items[part]);
        if (run->mapping_modules)
            free(run->mapping_modules[part]);
    }
    free(run->parts.items);
    text_list_free(&run->left_out);
    free(run->mapping_modules);
    free(run->modules.items);
    free(run->processes.items);
    free(run->threads.items);
    free(run->segments.items);
    free(run->units.items);
}

struct location run_locate_in_mapping(const struct run *run, uint32_t part, uint64_t mapping,
                                      uint64_t address)
{
    const struct part_header *header = &run->parts.items[part];
    if (mapping >= header->mappings.count)
        return (struct location){mapping == MAPPING_AMBIGUOUS ? MODULE_AMBIGUOUS : MODULE_UNKNOWN,
                                 address};
    return (struct location){run->mapping_modules[part][mapping],
                             address - header->mappings.items[mapping].bias};
}

struct location run_locate(const struct run *run, uint32_t process, uint64_t address, bool is_code)
{
    const struct run_process *owner = &run->processes.items[process];
    const struct process_row *row = owner->row;
    uint64_t mapping =
        load_map_find(run->parts.items[owner->part].mappings.items + row->first_mapping,
                      row->mappings, address, is_code);
    if (mapping < row->mappings)
        mapping += row->first_mapping;
    return run_locate_in_mapping(run, owner->part, mapping, address);
}

const struct run_process *run_find_flagged(const struct run *run, uint64_t flags)
{
    for (size_t i = 0; i < run->processes.count; i++)
        if (run->processes.items[i].flags & flags)
            return &run->processes.items[i];
    return NULL;
}

bool run_process_is_from(const struct run *run, uint32_t process, const char *folder)
{
    const struct run_process *owner = &run->processes.items[process];
    char *part = path_absolute(run->parts.items[owner->part].path);
    /* An import on the way goes to a hidden folder. */
    bool is_from = path_is_within(owner->source, folder) ||
                   (path_is_within(part, folder) && !strstr(part + strlen(folder), "/."));
    free(part);
    return is_from;
}
