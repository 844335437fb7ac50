#include "features/objects/naming.h"

#include <inttypes.h>
#include <string.h>

static char *address_name(const struct result *result, uint64_t module, uint64_t address)
{
    const char *path = module < result->modules.count ? result->modules.items[module].path : "";
    return text_format("%s+0x%" PRIx64, path_base_name(path), address);
}

static uint64_t *number_slot(struct data_objects *objects, const uint64_t *columns)
{
    size_t size = OBJECT_WIDTH * sizeof *columns;
    return pair_map_slot(&objects->numbers, bytes_hash(0, columns, size),
                         bytes_hash(1, columns, size));
}

/* Two unnamed objects of one line stay apart. */
static uint32_t add_heap_site(struct data_objects *objects, const uint64_t *site,
                              struct origin origin)
{
    struct data_object object = {
        .columns = {OBJECT_HEAP, NO_VALUE, site[HEAP_SITE_PATH], site[HEAP_SITE_MODULE],
                    site[HEAP_SITE_CALLER], NO_VALUE, NO_VALUE},
        .name = string_pool_take(
            &objects->texts,
            origin.file ? text_format("%s:%u", path_base_name(origin.file), origin.line)
                        : address_name(objects->result, origin.call.module, origin.call.address)),
        .variable = string_pool_take(&objects->texts, origin.variable),
        .module = origin.call.module,
        .file = origin.file,
        .line = origin.line,
        .function = origin.function,
        .is_internal = origin.is_internal,
    };
    bool is_named = origin.file && *object.variable && !strchr(object.variable, ' ');
    uint64_t key = is_named ? text_hash(text_hash(origin.line, origin.file), object.variable)
                            : origin.call.address;
    uint64_t *number =
        pair_map_slot(&objects->by_origin, (uint64_t)origin.call.module << 1 | is_named, key);
    if (*number == 0) {
        ARRAY_PUSH(objects, object);
        *number = objects->count;
    }
    struct data_object *joined = &objects->items[*number - 1];
    joined->size = max_u64(joined->size, site[HEAP_SITE_SIZE]);
    joined->allocations += site[HEAP_SITE_ALLOCATIONS];
    joined->renewals += site[HEAP_SITE_RENEWALS];
    *number_slot(objects, object.columns) = *number;
    return (uint32_t)*number - 1;
}

static uint32_t add_heap_sites(struct data_objects *objects, struct table sites)
{
    struct origin *origins = origins_find(objects->result, &sites, &objects->sources);
    uint32_t latest = NO_INDEX;
    for (size_t i = 0; i < sites.rows; i++)
        latest = add_heap_site(objects, table_row(&sites, i), origins[i]);
    free(origins);
    table_free(&sites);
    return latest;
}

struct data_objects data_objects_create(const struct result *result)
{
    struct data_objects objects = {.result = result, .sources.result = result};
    struct table sites = table_of_width(HEAP_SITE_WIDTH);
    const struct profile_table *stored =
        profile_find(result->profile, object_tables[ALLOCATIONS].name);
    FOR_STORED_ROWS (row, cursor, result->profile, stored)
        memcpy(table_add(&sites, (uint64_t[HEAP_SITE_WIDTH]){[HEAP_SITE_PATH] = NO_VALUE}), row,
               min_u64(stored->schema.width, HEAP_SITE_WIDTH) * sizeof *row);
    add_heap_sites(&objects, sites);
    return objects;
}

void data_objects_free(struct data_objects *objects)
{
    free(objects->items);
    source_tokens_free(&objects->sources);
    string_pool_free(&objects->texts);
    pair_map_free(&objects->numbers);
    pair_map_free(&objects->by_origin);
}

/* GCC numbers the static variables of functions, as in "table.3". */
static char *variable_of_symbol(const char *symbol)
{
    const char *dot = strrchr(symbol, '.');
    uint64_t number;
    return dot && dot > symbol && text_to_u64(dot + 1, &number)
               ? text_copy_prefix(symbol, (size_t)(dot - symbol))
               : text_copy(symbol);
}

static char *name_of(const struct result *result, const uint64_t *columns, const char *symbol)
{
    uint64_t module = columns[OBJECT_MODULE];
    if (columns[OBJECT_KIND] == OBJECT_STACK)
        return text_format("stack of %s", result_thread_name(result, columns[OBJECT_THREAD]).text);
    if (columns[OBJECT_KIND] == OBJECT_GLOBAL)
        return *symbol ? text_copy(symbol) : address_name(result, module, columns[OBJECT_VARIABLE]);
    return module < result->modules.count
               ? text_format("<unknown> in %s", path_base_name(result->modules.items[module].path))
               : text_copy("<unknown>");
}

uint32_t data_objects_number(struct data_objects *objects, const uint64_t *columns)
{
    size_t size = OBJECT_WIDTH * sizeof *columns;
    uint64_t known =
        pair_map_get(&objects->numbers, bytes_hash(0, columns, size), bytes_hash(1, columns, size));
    if (known)
        return (uint32_t)known - 1;
    if (columns[OBJECT_KIND] == OBJECT_HEAP) {
        struct table site = table_of_width(HEAP_SITE_WIDTH);
        table_add(&site, (uint64_t[HEAP_SITE_WIDTH]){
                             columns[OBJECT_CALLER_MODULE],
                             columns[OBJECT_CALLER], [HEAP_SITE_PATH] = columns[OBJECT_PATH]});
        return add_heap_sites(objects, site);
    }
    const char *symbol = columns[OBJECT_KIND] == OBJECT_GLOBAL
                             ? result_symbols_at(objects->result, columns[OBJECT_MODULE],
                                                 columns[OBJECT_VARIABLE], 1)
                             : "";
    struct data_object object = {
        .name = string_pool_take(&objects->texts, name_of(objects->result, columns, symbol)),
        .variable = string_pool_take(&objects->texts, variable_of_symbol(symbol)),
        .module = columns[OBJECT_MODULE],
        .size = columns[OBJECT_SIZE],
        .allocations = NO_VALUE,
        .function = NO_INDEX,
    };
    memcpy(object.columns, columns, size);
    ARRAY_PUSH(objects, object);
    *number_slot(objects, columns) = objects->count;
    return (uint32_t)objects->count - 1;
}

char *object_phrase(const struct data_object *object)
{
    switch (object->columns[OBJECT_KIND]) {
    case OBJECT_GLOBAL:
        return text_format("the variable %s", object->name);
    case OBJECT_HEAP:
        return *object->variable
                   ? text_format("%s, allocated at %s", object->variable, object->name)
                   : text_format("the heap data allocated at %s", object->name);
    case OBJECT_STACK:
        return text_format("the %s", object->name);
    default:
        return text_copy("unknown data");
    }
}
