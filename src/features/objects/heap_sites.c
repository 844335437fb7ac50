#include "features/objects/heap_sites.h"

#include "features/objects/tables.h"

/* Without optimization, a std::vector is seven calls deep. */
enum { MOST_CALLERS = 10 };

/* A site's first blocks are watched until one of them is freed. */
enum { WATCHED_BLOCKS = 1024 };

enum {
    COUNT_MODULE,
    COUNT_CALLER,
    COUNT_PATH,
    COUNT_PROCESS,
    COUNT_ORDER,
    COUNT_LARGEST,
    COUNT_ALLOCATIONS,
    COUNT_RENEWALS,
    COUNT_HAS_FREED,
    COUNT_WIDTH
};

struct heap_sites heap_sites_create(const struct scan_context *context)
{
    return (struct heap_sites){
        .context = context,
        .process = NO_INDEX,
        .callers = table_from(&object_tables[ALLOCATION_CALLERS]),
        .counts = table_create(
            "", "", "module caller path process order largest allocations renewals has_freed"),
    };
}

void heap_sites_free(struct heap_sites *sites)
{
    pair_map_free(&sites->numbers);
    pair_map_free(&sites->paths);
    free(sites->known.items);
    table_free(&sites->callers);
    table_free(&sites->counts);
}

/* The frame itself is the allocating call. Returns how many lie above it. */
static size_t read_callers(const struct scan_context *context, uint64_t frame,
                           struct location callers[MOST_CALLERS])
{
    const struct row_source *source = &context->events->rows;
    uint32_t part = context->catalog->processes.items[context->process].part;
    size_t depth = 0;
    for (; frame != NO_VALUE && depth <= MOST_CALLERS; depth++) {
        struct frame_row *row =
            source->read(source->reader, part, TRACE_FRAMES, frame, 1, source->error);
        if (!row)
            break;
        if (depth > 0)
            callers[depth - 1] =
                catalog_locate_in_mapping(context->catalog, part, row->mapping, row->address);
        frame = row->parent < frame ? row->parent : NO_VALUE;
        free(row);
    }
    return depth - (depth > 0);
}

static uint64_t add_path(struct heap_sites *sites, struct location call, uint64_t frame)
{
    struct location callers[MOST_CALLERS];
    size_t count = read_callers(sites->context, frame, callers);
    uint64_t path = hash_pair(call.module, call.address);
    for (size_t i = 0; i < count; i++)
        path = hash_pair(path + callers[i].module, callers[i].address);
    path >>= 1;
    size_t known = sites->paths.count;
    bool is_new = pair_map_number(&sites->paths, path, 0) == known;
    for (size_t i = 0; is_new && i < count; i++)
        table_add(&sites->callers, (uint64_t[]){path, i, callers[i].module, callers[i].address});
    return path;
}

struct heap_site heap_sites_find(struct heap_sites *sites, uint64_t caller, uint64_t frame)
{
    const struct scan_context *context = sites->context;
    if (sites->process != context->process) {
        sites->process = context->process;
        sites->known.count = 0;
        pair_map_free(&sites->numbers);
    }
    uint32_t number = pair_map_number(&sites->numbers, caller, frame);
    if (number < sites->known.count)
        return sites->known.items[number];
    struct heap_site site = {catalog_locate(context->catalog, context->process, caller - 1, true),
                             NO_VALUE};
    if (context->catalog->processes.items[context->process].flags & PROCESS_NUMBERS_WINDOWS &&
        !context->is_library[site.call.module])
        site.path = add_path(sites, site.call, frame);
    ARRAY_PUSH(&sites->known, site);
    return site;
}

void heap_sites_count(struct heap_sites *sites)
{
    uint32_t process = sites->context->process;
    struct heap_history history = heap_history_open(sites->context->events, process);
    size_t first_row = sites->counts.rows;
    struct pair_map numbers = {0};
    struct pair_map watched = {0}; /* a block's address to its row, plus 1 */
    for (const struct heap_change *change; (change = heap_history_peek(&history));
         heap_history_advance(&history)) {
        if (change->size == 0) {
            uint64_t owner = pair_map_get(&watched, change->address, 0);
            if (owner)
                table_row(&sites->counts, owner - 1)[COUNT_HAS_FREED] = true;
            continue;
        }
        struct heap_site site = heap_sites_find(sites, change->caller, change->frame);
        size_t order = pair_map_number(&numbers, change->caller, site.path);
        if (first_row + order == sites->counts.rows)
            table_add(&sites->counts, (uint64_t[COUNT_WIDTH]){site.call.module, site.call.address,
                                                              site.path, process, order});
        uint64_t *row = table_row(&sites->counts, first_row + order);
        row[COUNT_LARGEST] = max_u64(row[COUNT_LARGEST], change->size);
        row[COUNT_RENEWALS] += row[COUNT_HAS_FREED];
        if (row[COUNT_ALLOCATIONS]++ < WATCHED_BLOCKS && !row[COUNT_HAS_FREED])
            *pair_map_slot(&watched, change->address, 0) = first_row + order + 1;
    }
    pair_map_free(&watched);
    pair_map_free(&numbers);
    heap_history_close(&history);
}

/* The counts are sorted. */
static struct table join_processes(const struct table *counts)
{
    const struct table_spec *spec = &object_tables[ALLOCATIONS];
    char *columns = text_format("%s path:hex order:id renewals", spec->columns);
    struct table joined = table_create(spec->name, spec->title, columns);
    free(columns);
    FOR_ROWS (const uint64_t, count, counts) {
        if (joined.rows == 0 ||
            compare_rows(order_by_keys(COUNT_PROCESS), count - COUNT_WIDTH, count))
            table_add(&joined, (uint64_t[HEAP_SITE_WIDTH]){
                                   count[COUNT_MODULE],
                                   count[COUNT_CALLER], [HEAP_SITE_PATH] = count[COUNT_PATH],
                                   count[COUNT_ORDER]});
        uint64_t *site = table_row(&joined, joined.rows - 1);
        site[HEAP_SITE_SIZE] = max_u64(site[HEAP_SITE_SIZE], count[COUNT_LARGEST]);
        site[HEAP_SITE_ORDER] = min_u64(site[HEAP_SITE_ORDER], count[COUNT_ORDER]);
        site[HEAP_SITE_ALLOCATIONS] += count[COUNT_ALLOCATIONS];
        site[HEAP_SITE_RENEWALS] += count[COUNT_RENEWALS];
    }
    return joined;
}

uint64_t heap_sites_publish(struct heap_sites *sites, struct publisher *publisher)
{
    table_reduce(publisher->team, &sites->counts, COUNT_PROCESS, COUNT_LARGEST);
    table_sort(&sites->counts, order_by_keys(COUNT_LARGEST));
    struct table joined = join_processes(&sites->counts);
    uint64_t count = team_sum(publisher->team, joined.rows);
    publish_table(publisher, &joined, order_by_keys(HEAP_SITE_WIDTH), NO_VALUE);

    table_reduce(publisher->team, &sites->callers, CALLER_WIDTH, CALLER_WIDTH);
    publish_table(publisher, &sites->callers, order_by_keys(CALLER_WIDTH), NO_VALUE);
    return count;
}
