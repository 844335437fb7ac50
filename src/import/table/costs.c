/* A user's flat profile: metrics by module and address, or by file and line. */
#include "import/table/addresses.h"
#include "import/table/amounts.h"
#include "import/unit_builder.h"

#include <strings.h>

enum {
    ROW_MODULE = OWNER_WIDTH,
    ROW_ADDRESS,
    ROW_METRIC,
    ROW_AMOUNT,
    ROW_WIDTH = ROW_AMOUNT + AMOUNT_CELLS
};

struct cost_table {
    struct table_reader *reader;
    struct text_list metrics;
    struct amount_column *amounts; /* these two by metric */
    struct cost_scale *scales;
    struct string_pool modules;
    struct row_sums sums;
    struct address_column addresses;
};

static uint64_t read_place(const struct table_reader *reader)
{
    struct trace_builder *builder = reader->task->builder;
    struct place_row place = {.line = table_number(reader, reader->columns[ROLE_LINE], false)};
    if (place.line > UINT32_MAX)
        table_reject(reader, reader->columns[ROLE_LINE], "give a line number below 2^32");
    place.module = builder_name(builder, table_text(reader, ROLE_MODULE));
    place.function = builder_name(builder, table_text(reader, ROLE_FUNCTION));
    place.file = place.function_file = builder_name(builder, table_text(reader, ROLE_FILE));
    return builder_place(builder, place);
}

static void read_row(struct cost_table *costs)
{
    const struct table_reader *reader = costs->reader;
    uint64_t row[ROW_WIDTH] = {[ROW_MODULE] = MAPPING_PLACE};
    table_read_owner(reader, row);
    enum column_role first = reader->shape == ADDRESS_TABLE ? ROLE_MODULE : ROLE_FILE;
    if (strcasecmp(table_text(reader, first), "total") == 0 ||
        strcasecmp(table_text(reader, first), "sum") == 0)
        table_reject(reader, reader->columns[first],
                     "a row of totals would count twice; delete it");
    if (reader->shape == ADDRESS_TABLE) {
        const char *module = table_text(reader, ROLE_MODULE);
        row[ROW_MODULE] = *module ? string_pool_number(&costs->modules, module) : MAPPING_NONE;
        row[ROW_ADDRESS] = address_column_read(&costs->addresses);
    } else {
        row[ROW_ADDRESS] = read_place(reader);
    }

    for (; row[ROW_METRIC] < reader->others.count; row[ROW_METRIC]++) {
        amount_column_read(&costs->amounts[row[ROW_METRIC]], row + ROW_AMOUNT);
        row_sums_add(&costs->sums, row);
    }
}

static void begin_thread(const struct cost_table *costs, const uint64_t *row)
{
    struct trace_builder *builder = costs->reader->task->builder;
    if (table_begin_source(costs->reader, row)) {
        builder_flag_source(builder, PROCESS_UNTRACED);
        for (size_t i = 0; i < costs->modules.strings.count; i++)
            builder_load_module(
                builder,
                &(struct loaded_module){.path = costs->modules.strings.items[i], .build_id = ""});
    }
    builder_begin_segment(builder,
                          (struct segment_start){.pid = row[OWNER_PID], .tid = row[OWNER_TID]});
    builder_begin_costs(builder, "table", &costs->metrics, costs->scales);
}

static void store_costs(struct cost_table *costs)
{
    struct trace_builder *builder = costs->reader->task->builder;
    struct table *table = &costs->sums.table;
    struct row_order by_thread = order_by_keys(OWNER_WIDTH);
    table_sum_by_key(table, ROW_AMOUNT);
    for (size_t i = 0; i < table->rows; i++) {
        const uint64_t *row = table_row(table, i);
        if (i == 0 || compare_rows(by_thread, row - ROW_WIDTH, row) != 0)
            begin_thread(costs, row);
        struct cost_row cost = {row[ROW_MODULE], row[ROW_ADDRESS], row[ROW_METRIC],
                                amount_in_scale(row + ROW_AMOUNT, costs->scales[row[ROW_METRIC]])};
        if (cost.mapping < MAPPING_PLACE)
            cost.mapping += builder->source.first_mapping;
        builder_add_rows(builder, &cost, 1);
        if (i + 1 == table->rows || compare_rows(by_thread, row, row + ROW_WIDTH) != 0)
            builder_end_unit(builder);
    }
}

static bool check_metrics(const struct cost_table *costs)
{
    const struct table_reader *reader = costs->reader;
    const struct text_list *metrics = &costs->metrics;
    if (metrics->count == 0)
        return FAIL(
            reader->error,
            "%s: no column of values; add one for each metric, or for a trace add kind and size",
            reader->path);
    if (text_list_find(metrics, "parent") < metrics->count &&
        text_list_find(metrics, "end_line") < metrics->count)
        return FAIL(
            reader->error,
            "%s: an hpcmem result, whose rows include each other; give the profile.h5 beside it",
            reader->path);
    return import_check_metrics(metrics, reader->path, reader->error);
}

void table_import_costs(struct table_reader *reader)
{
    struct cost_table costs = {
        .reader = reader,
        .amounts = allocate(reader->others.count, sizeof(struct amount_column)),
        .scales = allocate(reader->others.count, sizeof(struct cost_scale)),
        .sums = {table_of_width(ROW_WIDTH), ROW_AMOUNT, 0},
        .addresses = {.reader = reader,
                      .role = ROLE_ADDRESS,
                      .rows = &costs.sums.table,
                      .field = ROW_ADDRESS},
    };
    for (size_t i = 0; i < reader->others.count; i++) {
        text_list_add(&costs.metrics, reader->table->names.items[reader->others.items[i]]);
        costs.amounts[i].reader = reader;
        costs.amounts[i].column = reader->others.items[i];
    }
    if (check_metrics(&costs))
        while (table_reader_next(reader))
            read_row(&costs);
    if (costs.sums.table.rows == 0 && !import_was_abandoned(reader->task))
        error_set(reader->error, EXIT_FAILED,
                  "%s: the table has a header but no rows; export it again", reader->path);
    for (size_t i = 0; i < reader->others.count && amount_column_settle(&costs.amounts[i]); i++)
        costs.scales[i] = amount_sum_scale(&costs.amounts[i].sum);
    if (address_column_settle(&costs.addresses, NULL))
        store_costs(&costs);

    text_list_free(&costs.metrics);
    free(costs.amounts);
    free(costs.scales);
    string_pool_free(&costs.modules);
    table_free(&costs.sums.table);
}
