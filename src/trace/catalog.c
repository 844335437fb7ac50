#include "trace/catalog.h"

#include "base/string_pool.h"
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

static void collect_modules(struct catalog *catalog)
{
    ARRAY_PUSH(&catalog->modules, ((struct module){"<unknown module>", ""}));
    ARRAY_PUSH(&catalog->modules, ((struct module){"<ambiguous>", ""}));
    struct string_pool texts = {0};
    struct pair_map seen = {0};
    for (size_t p = 0; p < catalog->parts.count; p++) {
        for (size_t m = 0; m < catalog->parts.items[p].mappings.count; m++) {
            struct module module = module_of(&catalog->parts.items[p], m);
            uint32_t path = string_pool_number(&texts, module.path);
            if ((*pair_map_slot(&seen, path, string_pool_number(&texts, module.build_id)))++ == 0)
                ARRAY_PUSH(&catalog->modules, module);
        }
    }
    pair_map_free(&seen);
    string_pool_free(&texts);
}

static void number_modules(struct catalog *catalog)
{
    struct module *real = catalog->modules.items + FIRST_REAL_MODULE;
    size_t count = catalog->modules.count - FIRST_REAL_MODULE;
    array_sort(real, count, sizeof *real, compare_modules);
    catalog->mapping_modules = allocate(catalog->parts.count, sizeof(uint32_t *));
    for (size_t p = 0; p < catalog->parts.count; p++) {
        const struct part_header *part = &catalog->parts.items[p];
        catalog->mapping_modules[p] = allocate(part->mappings.count, sizeof(uint32_t));
        for (size_t m = 0; m < part->mappings.count; m++) {
            struct module key = module_of(part, m);
            const struct module *found = bsearch(&key, real, count, sizeof key, compare_modules);
            catalog->mapping_modules[p][m] = (uint32_t)(found - catalog->modules.items);
        }
    }
}

/* Finds the process that a row describes: within one set, it is the same source, host and pid. */
struct process_index {
    struct string_pool origins;
    struct pair_map numbers;
};

static uint32_t find_process(struct catalog *catalog, struct process_index *index, uint32_t part,
                             const struct process_row *row)
{
    const struct part_header *header = &catalog->parts.items[part];
    struct catalog_process process = {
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
    if (number == catalog->processes.count)
        ARRAY_PUSH(&catalog->processes, process);
    struct catalog_process *known = &catalog->processes.items[number];
    known->flags |= row->flags;
    /* A recorder adds a row whenever the load map has grown. */
    if (row->flags & PROCESS_NUMBERS_WINDOWS)
        known->row = row;
    return number;
}

static void collect_part(struct catalog *catalog, struct process_index *index, uint32_t part)
{
    const struct part_header *header = &catalog->parts.items[part];
    uint32_t *numbers = allocate(header->processes.count, sizeof *numbers);
    for (size_t i = 0; i < header->processes.count; i++)
        numbers[i] = find_process(catalog, index, part, &header->processes.items[i]);

    for (size_t i = 0; i < header->stretches.count; i++) {
        const struct part_stretch *stored = &header->stretches.items[i];
        struct catalog_process *process = &catalog->processes.items[numbers[stored->process]];
        process->start_time = min_u64(process->start_time, stored->timestamp);
        struct catalog_stretch stretch = {
            .stored = stored,
            .part = part,
            .process = numbers[stored->process],
            .in_main_thread = stored->tid == process->pid,
        };
        ARRAY_PUSH(&catalog->stretches, stretch);
    }
    free(numbers);
}

struct sortable_process {
    struct catalog_process process;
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

static void number_processes(struct catalog *catalog)
{
    size_t count = catalog->processes.count;
    struct sortable_process *sorted = allocate(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++) {
        struct catalog_process process = catalog->processes.items[i];
        sorted[i] = (struct sortable_process){process, catalog->parts.items[process.part].path, i};
    }
    array_sort(sorted, count, sizeof *sorted, compare_processes);

    uint32_t *new_number = allocate(count, sizeof *new_number);
    for (uint32_t i = 0; i < count; i++) {
        catalog->processes.items[i] = sorted[i].process;
        new_number[sorted[i].old_number] = i;
    }
    for (size_t i = 0; i < catalog->stretches.count; i++)
        catalog->stretches.items[i].process = new_number[catalog->stretches.items[i].process];
    free(new_number);
    free(sorted);
}

static int compare_stretches(const void *left, const void *right)
{
    const struct catalog_stretch *a = left;
    const struct catalog_stretch *b = right;
    int order = compare_u64(a->process, b->process);
    order = order ? order : b->in_main_thread - a->in_main_thread;
    order = order ? order : compare_u64(a->stored->tid, b->stored->tid);
    order = order ? order : segment_order_compare(a->stored->earliest, b->stored->earliest);
    order = order ? order : compare_u64(a->part, b->part);
    return order ? order : compare_u64(a->stored->first_row, b->stored->first_row);
}

static void number_threads(struct catalog *catalog)
{
    ARRAY_SORT(&catalog->stretches, compare_stretches);
    for (size_t i = 0; i < catalog->stretches.count; i++) {
        struct catalog_stretch *stretch = &catalog->stretches.items[i];
        const struct part_stretch *stored = stretch->stored;
        if (i == 0 || stretch->process != stretch[-1].process ||
            stored->tid != stretch[-1].stored->tid) {
            struct catalog_process *process = &catalog->processes.items[stretch->process];
            if (process->threads++ == 0)
                process->first_thread = (uint32_t)catalog->threads.count;
            struct catalog_thread started = {
                .process = stretch->process,
                .tid = stored->tid,
                .first_stretch = i,
                .stack_low = NO_VALUE,
            };
            ARRAY_PUSH(&catalog->threads, started);
        }
        struct catalog_thread *thread = ARRAY_LAST(&catalog->threads);
        thread->stretches++;
        amounts_add(&thread->amounts, stored->amounts);
        amounts_add(&catalog->amounts, stored->amounts);
        thread->stack_low = min_u64(thread->stack_low, stored->stack_low);
        thread->stack_high = max_u64(thread->stack_high, stored->stack_high);
        stretch->thread = (uint32_t)(catalog->threads.count - 1);
    }
}

static int compare_units(const void *left, const void *right)
{
    const struct catalog_unit *a = left;
    const struct catalog_unit *b = right;
    int order = compare_u64(a->thread + 1U, b->thread + 1U);
    order = order ? order : text_compare_natural(a->label, b->label);
    order = order ? order : compare_u64(a->part, b->part);
    return order ? order : compare_u64(a->row->first_row, b->row->first_row);
}

static void collect_units(struct catalog *catalog)
{
    struct pair_map threads = {0}; /* by part and stretch */
    for (size_t i = 0; i < catalog->stretches.count; i++) {
        const struct catalog_stretch *stretch = &catalog->stretches.items[i];
        const struct part_stretch *first = catalog->parts.items[stretch->part].stretches.items;
        bool is_traced = catalog_is_traced(catalog, stretch->process);
        catalog->has_traces |= is_traced;
        catalog->has_samples |= !is_traced && stretch->stored->amounts.chunks > 0;
        *pair_map_slot(&threads, stretch->part, (uint64_t)(stretch->stored - first)) =
            stretch->thread + 1;
    }

    for (uint32_t part = 0; part < catalog->parts.count; part++) {
        const struct part_header *header = &catalog->parts.items[part];
        for (size_t i = 0; i < header->units.count; i++) {
            const struct unit_row *row = &header->units.items[i];
            uint32_t thread =
                (uint32_t)pair_map_get(&threads, part, header->unit_stretches.items[i]) - 1;
            ARRAY_PUSH(&catalog->units,
                       ((struct catalog_unit){row, part_text(header, row->label), part, thread}));
            catalog->unit_kinds |= UNIT_BIT(row->kind);
        }
    }
    pair_map_free(&threads);
    ARRAY_SORT(&catalog->units, compare_units);

    catalog->place_module = (uint32_t)catalog->modules.count;
    if (catalog->units.count > 0)
        ARRAY_PUSH(&catalog->modules, ((struct module){PLACE_MODULE_PATH, ""}));
}

void catalog_build(struct catalog *catalog)
{
    collect_modules(catalog);
    number_modules(catalog);

    struct process_index index = {0};
    for (uint32_t part = 0; part < catalog->parts.count; part++)
        collect_part(catalog, &index, part);
    pair_map_free(&index.numbers);
    string_pool_free(&index.origins);
    number_processes(catalog);
    number_threads(catalog);
    collect_units(catalog);
    catalog->has_paths = catalog_find_flagged(catalog, PROCESS_HAS_PATHS) != NULL;
}

void catalog_free(struct catalog *catalog)
{
    for (size_t part = 0; part < catalog->parts.count; part++) {
        part_header_free(&catalog->parts.items[part]);
        if (catalog->mapping_modules)
            free(catalog->mapping_modules[part]);
    }
    free(catalog->parts.items);
    text_list_free(&catalog->left_out);
    free(catalog->mapping_modules);
    free(catalog->modules.items);
    free(catalog->processes.items);
    free(catalog->threads.items);
    free(catalog->stretches.items);
    free(catalog->units.items);
}

struct location catalog_locate_in_mapping(const struct catalog *catalog, uint32_t part,
                                          uint64_t mapping, uint64_t address)
{
    const struct part_header *header = &catalog->parts.items[part];
    if (mapping >= header->mappings.count)
        return (struct location){mapping == MAPPING_AMBIGUOUS ? MODULE_AMBIGUOUS : MODULE_UNKNOWN,
                                 address};
    return (struct location){catalog->mapping_modules[part][mapping],
                             address - header->mappings.items[mapping].bias};
}

struct location catalog_locate(const struct catalog *catalog, uint32_t process, uint64_t address,
                               bool is_code)
{
    const struct catalog_process *owner = &catalog->processes.items[process];
    const struct process_row *row = owner->row;
    uint64_t mapping =
        load_map_find(catalog->parts.items[owner->part].mappings.items + row->first_mapping,
                      row->mappings, address, is_code);
    if (mapping < row->mappings)
        mapping += row->first_mapping;
    return catalog_locate_in_mapping(catalog, owner->part, mapping, address);
}

uint64_t catalog_nanoseconds(const struct catalog *catalog, uint32_t process, uint64_t timestamp)
{
    uint64_t flags = catalog->processes.items[process].flags;
    if (timestamp == NO_VALUE || flags & PROCESS_REBUILT)
        return 0;
    return flags & PROCESS_NUMBERS_WINDOWS ? timestamp : 1000 * timestamp;
}

const struct catalog_process *catalog_find_flagged(const struct catalog *catalog, uint64_t flags)
{
    for (size_t i = 0; i < catalog->processes.count; i++)
        if (catalog->processes.items[i].flags & flags)
            return &catalog->processes.items[i];
    return NULL;
}

bool catalog_process_is_from(const struct catalog *catalog, uint32_t process, const char *folder)
{
    const struct catalog_process *owner = &catalog->processes.items[process];
    char *part = path_absolute(catalog->parts.items[owner->part].path);
    /* An import on the way goes to a hidden folder. */
    bool is_from = path_is_within(owner->source, folder) ||
                   (path_is_within(part, folder) && !strstr(part + strlen(folder), "/."));
    free(part);
    return is_from;
}
