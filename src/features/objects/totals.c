#include "features/objects/totals.h"

#include "driver/focus.h"
#include "driver/labels.h"
#include "features/objects/naming.h"

#include <string.h>

enum { LOOPS_PER_OBJECT = 3 };

static const char *const data_metrics[] = {
    "loads",           "stores",         "prefetches",        "bytes_read",
    "bytes_written",   "d1_read_misses", "d1_write_misses",   "ll_read_misses",
    "ll_write_misses", "accesses",       "d1_misses",         "ll_misses",
    "data_samples",    "l2_misses",      "tlb_misses",        "unhidden_l2_misses",
    "unhidden_misses", "cold_misses",    "memory_bytes_read", "memory_bytes_written",
};

enum { PROBE_MISSES, PROBE_CONFLICTS, PROBE_FETCHED, PROBE_USED, PROBE_COLD, PROBE_COUNT };

static const char *const probe_names[PROBE_COUNT] = {
    "probed_misses", "probed_conflicts", "probed_bytes_fetched", "probed_bytes", "cold_misses"};

/* Rows of "objects" before they are sorted and named: an object, then each shown metric. */
struct summation {
    struct result *result;
    ARRAY(const struct metric *) shown;
    ARRAY(const struct metric *) counted;     /* as accesses */
    const struct metric *misses;              /* NULL without the cache analysis */
    const struct metric *probes[PROBE_COUNT]; /* NULL without a machine */
    struct data_objects objects;
    struct table totals;
    struct pair_map total_numbers;
    struct table uses;
    struct pair_map use_numbers;
};

enum {
    TOTAL_ACCESSES = OBJECT_WIDTH,
    TOTAL_MISSES,

    TOTAL_PROBES,
    TOTAL_METRICS = TOTAL_PROBES + PROBE_COUNT
};

static void add_site(struct summation *summation, const uint64_t *row)
{
    const struct result *result = summation->result;
    const uint64_t *site = row + OBJECT_WIDTH;
    const uint64_t *values = site + CHARGE_KEYS;
    struct table *totals = &summation->totals;
    uint32_t object = data_objects_number(&summation->objects, row);
    const uint64_t *columns = summation->objects.items[object].columns;
    uint32_t number = pair_map_number(&summation->total_numbers, object, 0);
    if (number == totals->rows)
        memcpy(table_add(totals, NULL), columns, OBJECT_WIDTH * sizeof *columns);
    uint64_t *total = table_row(totals, number);
    for (size_t i = 0; i < summation->shown.count; i++)
        total[TOTAL_METRICS + i] +=
            metric_weigh(&result->metrics, summation->shown.items[i], values);

    for (size_t i = 0; i < PROBE_COUNT; i++)
        if (summation->probes[i])
            total[TOTAL_PROBES + i] += metric_weigh(&result->metrics, summation->probes[i], values);

    uint32_t scope = scope_tree_enclosing(
        &result->tree, result_line_of(result, site[CHARGE_MODULE], site[CHARGE_ADDRESS]),
        KIND_BIT(SCOPE_LOOP) | KIND_BIT(SCOPE_FUNCTION));
    number = pair_map_number(&summation->use_numbers, object, scope);
    if (number == summation->uses.rows)
        memcpy(table_add(&summation->uses, NULL), columns, OBJECT_WIDTH * sizeof *columns);
    uint64_t *use = table_row(&summation->uses, number);
    uint64_t accesses = 0;
    for (size_t i = 0; i < summation->counted.count; i++)
        accesses += metric_weigh(&result->metrics, summation->counted.items[i], values);
    uint64_t misses =
        summation->misses ? metric_weigh(&result->metrics, summation->misses, values) : 0;
    use[USE_SCOPE] = scope;
    use[USE_ACCESSES] += accesses;
    use[USE_MISSES] += misses;
    total[TOTAL_ACCESSES] += accesses;
    total[TOTAL_MISSES] += misses;
}

/* As the formulas of these names do it for scopes. */
static void add_probed_cells(const uint64_t *total, uint64_t *cell)
{
    const uint64_t *probed = total + TOTAL_PROBES;
    uint64_t warm = total[TOTAL_MISSES] - min_u64(probed[PROBE_COLD], total[TOTAL_MISSES]);
    uint64_t conflicts =
        min_u64(warm, (uint64_t)((wide_uint)total[TOTAL_MISSES] * probed[PROBE_CONFLICTS] /
                                 max_u64(probed[PROBE_MISSES], 1)));
    *cell++ = probed[PROBE_FETCHED]
                  ? cell_from_real((double)probed[PROBE_USED] / (double)probed[PROBE_FETCHED])
                  : NO_VALUE;
    *cell++ = conflicts;
    *cell = warm - conflicts;
}

static void add_object_row(const struct summation *summation, const struct data_object *object,
                           const uint64_t *total, uint64_t name, struct table *objects)
{
    uint64_t *cell = table_add(objects, NULL);
    *cell++ = name;
    *cell++ = object->is_internal ? OBJECT_OF_LIBRARY : object->columns[OBJECT_KIND];
    *cell++ = object->size;
    for (size_t i = 0; i < summation->shown.count; i++)
        *cell++ = total[TOTAL_METRICS + i];
    *cell++ = object->allocations;
    *cell++ = object->module;
    *cell++ = profile_take_text(summation->result->profile, text_copy(object->variable));
    if (*summation->probes)
        add_probed_cells(total, cell);
}

static size_t first_use(const struct table *uses, const uint64_t *object)
{
    size_t first;
    COUNT_LEADING(first, uses->rows, index,
                  compare_rows(order_by_keys(OBJECT_WIDTH), table_row(uses, index), object) < 0);
    return first;
}

static bool is_use_of(const struct table *uses, size_t row, const uint64_t *object)
{
    return row < uses->rows &&
           !compare_rows(order_by_keys(OBJECT_WIDTH), table_row(uses, row), object);
}

static void add_scope_rows(const struct summation *summation, size_t number, struct table *scopes)
{
    const struct table *uses = &summation->uses;
    const uint64_t *object = table_row(&summation->totals, number);
    for (size_t i = first_use(uses, object); is_use_of(uses, i, object); i++) {
        const uint64_t *use = table_row(uses, i);
        if (use[USE_SCOPE] != NO_INDEX)
            table_add(scopes, (uint64_t[]){number, summation->result->positions[use[USE_SCOPE]],
                                           use[USE_ACCESSES],
                                           summation->misses ? use[USE_MISSES] : NO_VALUE});
    }
}

static void add_loop_rows(const struct summation *summation, const uint64_t *total, uint64_t name,
                          uint64_t kind, struct table *loops)
{
    enum { USE, ACCESSES };
    struct result *result = summation->result;
    const struct table *uses = &summation->uses;
    struct top_rows top = {table_create("", "", "use accesses"), order_by_largest(ACCESSES, 1),
                           LOOPS_PER_OBJECT, false};
    for (size_t i = first_use(uses, total); is_use_of(uses, i, total); i++)
        top_rows_offer(&top, (uint64_t[]){i, table_row(uses, i)[USE_ACCESSES]});
    top_rows_trim(&top);
    for (size_t i = 0; i < top.table.rows; i++) {
        const uint64_t *use = table_row(uses, table_row(&top.table, i)[USE]);
        uint64_t label = profile_take_text(result->profile,
                                           scope_label(&result->tree, (uint32_t)use[USE_SCOPE]));
        table_add(loops, (uint64_t[]){name, kind, label, use[USE_ACCESSES],
                                      summation->misses ? use[USE_MISSES] : NO_VALUE});
    }
    table_free(&top.table);
}

static void add_tables(struct summation *summation, const char *metric_columns)
{
    struct result *result = summation->result;
    const struct table_spec *spec = &object_tables[OBJECT_TOTALS];
    char *columns =
        text_format("%s%s allocations module:module variable:text%s", spec->columns, metric_columns,
                    *summation->probes ? " line_use:real conflict_misses capacity_misses" : "");
    struct table objects = table_create(spec->name, spec->title, columns);
    struct table loops = table_from(&object_tables[OBJECT_LOOPS]);
    struct table scopes = table_from(&object_tables[OBJECT_SCOPES]);
    table_sort(&summation->totals,
               order_by_largest(summation->misses ? TOTAL_MISSES : TOTAL_ACCESSES, OBJECT_WIDTH));
    for (size_t i = 0; i < summation->totals.rows; i++) {
        const uint64_t *total = table_row(&summation->totals, i);
        const struct data_object *object = data_objects_find(&summation->objects, total);
        uint64_t name = profile_take_text(result->profile, text_copy(object->name));
        add_object_row(summation, object, total, name, &objects);
        add_loop_rows(summation, total, name,
                      object->is_internal ? OBJECT_OF_LIBRARY : object->columns[OBJECT_KIND],
                      &loops);
        add_scope_rows(summation, i, &scopes);
    }
    table_sort(&scopes, order_by_largest(table_find_column(&scopes, "accesses"), 2));
    profile_add_table(result->profile, scopes);
    profile_add_table(result->profile, objects);
    profile_add_table(result->profile, loops);
    free(columns);
}

void result_add_objects(struct result *result)
{
    const struct profile_table *sites = profile_find(result->profile, "object_sites");
    if (!sites)
        return;
    struct summation summation = {
        .result = result,
        .misses = metrics_find_additive(&result->metrics, "d1_misses"),
        .objects = data_objects_create(result),
        .uses = table_from(&object_tables[OBJECT_USES]),
    };
    char *metric_columns = text_copy("");
    for (size_t i = 0; i < COUNT_OF(data_metrics); i++) {
        const struct metric *metric = metrics_find_additive(&result->metrics, data_metrics[i]);
        if (metric) {
            ARRAY_PUSH(&summation.shown, metric);
            text_append(&metric_columns, " %s", metric->name);
        }
        if (metric && (text_equal(metric->name, "loads") || text_equal(metric->name, "stores") ||
                       text_equal(metric->name, "data_samples")))
            ARRAY_PUSH(&summation.counted, metric);
    }
    for (size_t i = 0; i < PROBE_COUNT; i++)
        summation.probes[i] = metrics_find_additive(&result->metrics, probe_names[i]);
    summation.totals = table_of_width(TOTAL_METRICS + summation.shown.count);
    struct row_cursor cursor = row_cursor_open(result->profile, sites);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));)
        add_site(&summation, row);
    row_cursor_close(&cursor);
    table_sort(&summation.uses, order_by_keys(USE_ACCESSES));
    add_tables(&summation, metric_columns);

    free(metric_columns);
    free(summation.shown.items);
    free(summation.counted.items);
    table_free(&summation.totals);
    pair_map_free(&summation.use_numbers);
    pair_map_free(&summation.total_numbers);
    data_objects_free(&summation.objects);
    profile_add_table(result->profile, summation.uses);
}
