#include "driver/result.h"
#include "driver/focus.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MODULE_PATH, MODULE_BUILD_ID };

static void read_modules(struct result *result, const struct path_rules *rules, struct error *error)
{
    struct table table = profile_load(result->profile, "modules", NO_VALUE, error);
    for (size_t i = 0; i < table.rows; i++) {
        struct result_module module = {.scope = NO_INDEX, .unknown_line = NO_INDEX};
        module.question.path = profile_text(result->profile, table_row(&table, i)[MODULE_PATH]);
        module.question.build_id =
            profile_text(result->profile, table_row(&table, i)[MODULE_BUILD_ID]);
        module.path = path_rules_rewrite(rules, module.question.path);
        ARRAY_PUSH(&result->modules, module);
    }
    table_free(&table);
}

static void ask_about_data(struct result *result, uint64_t module, uint64_t address,
                           uint64_t extent)
{
    struct address_ranges *data = &result->modules.items[module].question.data;
    uint64_t *slot = pair_map_slot(&result->data_questions, extent << 32 | module, address);
    if (*slot == 0) {
        ARRAY_PUSH(data, ((struct address_range){address, saturating_add(address, extent)}));
        *slot = data->count;
    }
}

static bool ask_about_row(struct result *result, const struct table *schema, const uint64_t *row)
{
    for (size_t i = 1; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];
        uint64_t module = row[i - 1];
        if ((column->type != COLUMN_CODE && column->type != COLUMN_SYMBOL) || module == NO_VALUE)
            continue;
        if (module >= result->modules.count)
            return false;
        if (column->type == COLUMN_CODE)
            ARRAY_PUSH(&result->modules.items[module].question.code, row[i]);
        else if (row[i] != NO_VALUE)
            ask_about_data(result, module, row[i], column->extent);
    }
    return true;
}

static bool names_addresses(const struct table *schema)
{
    for (size_t i = 0; i < schema->width; i++)
        if (schema->columns[i].type == COLUMN_CODE || schema->columns[i].type == COLUMN_SYMBOL)
            return true;
    return false;
}

static void ask_about_table(struct result *result, const struct profile_table *table,
                            struct error *error)
{
    struct row_cursor cursor = row_cursor_open(result->profile, table, error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));)
        if (!ask_about_row(result, &table->schema, row))
            row_cursor_reject(&cursor);
    row_cursor_close(&cursor);
}

/* The first input's name; for a set of profiles, that of the folder that holds them all. */
static const char *default_title(struct result *result)
{
    const struct table *processes = &result->processes;
    size_t input = table_find_column(processes, "input");
    if (processes->rows == 0 || input == processes->width)
        return "hpcmem";

    char *common = text_copy(profile_text(result->profile, table_row(processes, 0)[input]));
    for (size_t i = 1; profile_find(result->profile, "places") && i < processes->rows; i++) {
        const char *other = profile_text(result->profile, table_row(processes, i)[input]);
        for (char *slash;
             !path_is_within(other, common) && (slash = strrchr(common, '/')) && slash > common;)
            *slash = '\0';
    }
    return path_base_name(
        profile_text(result->profile, profile_take_text(result->profile, common)));
}

bool result_open(struct result *result, struct profile *profile, const char *title,
                 struct path_rules *rules, struct error *error)
{
    *result = (struct result){.profile = profile,
                              .rules = rules,
                              .place_module = NO_INDEX,
                              .tree = scope_tree_create(SCOPE_PROGRAM, "")};
    result->processes = profile_load(profile, "processes", NO_VALUE, error);
    result->threads = profile_load(profile, "threads", NO_VALUE, error);
    result->title = title ? title : default_title(result);
    read_modules(result, rules, error);
    if (profile_find(profile, "places"))
        result->place_module = (uint32_t)result->modules.count - 1;
    for (size_t i = 0; i < profile->tables.count; i++)
        if (names_addresses(&profile->tables.items[i].schema))
            ask_about_table(result, &profile->tables.items[i], error);

    for (size_t i = 0; i < result->modules.count; i++) {
        struct result_module *module = &result->modules.items[i];
        u64_array_make_set(&module->question.code);
        /* The index keeps two builds at one path apart. */
        struct scope scope = {.kind = SCOPE_MODULE, .name = module->path, .address = i};
        if (module->question.code.count > 0 && i != result->place_module)
            module->scope = scope_tree_child(&result->tree, 0, scope);
    }
    return !error_is_set(error);
}

/* Gives every listed instruction a line, so that nothing is dropped. */
static void complete_answer(struct result *result, struct result_module *module)
{
    struct u32_array *lines = &module->answer.lines;
    while (lines->count < module->question.code.count)
        ARRAY_PUSH(lines, NO_INDEX);
    for (size_t i = 0; module->scope != NO_INDEX && i < lines->count; i++) {
        if (lines->items[i] != NO_INDEX)
            continue;
        if (module->unknown_line == NO_INDEX)
            module->unknown_line = scope_tree_unknown_line(&result->tree, module->scope);
        lines->items[i] = module->unknown_line;
    }
}

uint32_t result_line_of(const struct result *result, uint64_t module, uint64_t address)
{
    if (module >= result->modules.count)
        return NO_INDEX;
    const struct result_module *holder = &result->modules.items[module];
    size_t below = ARRAY_COUNT_AT_OR_BELOW(&holder->question.code, address);
    return below > 0 ? holder->answer.lines.items[below - 1] : NO_INDEX;
}

const char *result_symbols_at(const struct result *result, uint64_t module, uint64_t address,
                              uint64_t extent)
{
    uint64_t number = pair_map_get(&result->data_questions, extent << 32 | module, address);
    if (number == 0 || number > result->modules.items[module].answer.names.count)
        return "";
    return result->modules.items[module].answer.names.items[number - 1];
}

/* A profile of version 1 has no table "measures": all its metrics are a trace's. */
static struct metric_specs read_measures(const struct profile *profile, struct error *error)
{
    const struct table *charges = &profile_find(profile, "sites")->schema;
    struct table described = profile_load(profile, "measures", NO_VALUE, error);
    struct metric_specs metric_specs = {0};
    for (size_t i = 0; i < charges->width - CHARGE_KEYS; i++) {
        struct metric_spec spec = {.name = charges->columns[CHARGE_KEYS + i].name,
                                   .group = TRACE_GROUP};
        if (i < described.rows) {
            spec.group = profile_text(profile, table_row(&described, i)[MEASURE_GROUP]);
            spec.holder = (enum metric_holder)min_u64(table_row(&described, i)[MEASURE_HOLDER],
                                                      HELD_BY_PHASES);
        }
        ARRAY_PUSH(&metric_specs, spec);
    }
    table_free(&described);
    return metric_specs;
}

static bool define_metrics(struct result *result, const struct metric_request *request,
                           struct error *error)
{
    struct metric_specs measured = read_measures(result->profile, error);
    struct text_list ready_made = profile_load_texts(result->profile, "formulas", error);
    bool ok = metrics_define(&result->metrics, &measured, &ready_made, request, error);
    text_list_free(&ready_made);
    free(measured.items);
    for (size_t i = 0; ok && i < result->metrics.count; i++)
        result->metrics.items[i].cells = allocate(result->tree.scopes.count, sizeof(uint64_t));
    return ok;
}

static bool sum_charges(struct result *result, struct error *error)
{
    const struct metrics *metrics = &result->metrics;
    size_t width = metrics->measured;
    uint64_t *sums = allocate(result->tree.scopes.count, width * sizeof *sums);
    struct row_cursor cursor =
        row_cursor_open(result->profile, profile_find(result->profile, "sites"), error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));) {
        uint32_t line = result_line_of(result, row[CHARGE_MODULE], row[CHARGE_ADDRESS]);
        if (line == NO_INDEX)
            row_cursor_reject(&cursor);
        for (size_t m = 0; line != NO_INDEX && m < width; m++)
            sums[line * width + m] += row[CHARGE_KEYS + m];
    }
    row_cursor_close(&cursor);

    for (size_t scope = result->tree.scopes.count; scope-- > 0;) {
        const uint64_t *own = sums + scope * width;
        enum scope_kind kind = result->tree.scopes.items[scope].kind;
        for (size_t m = 0; m < width; m++)
            if (metrics->items[m].kind == METRIC_OWN)
                metrics->items[m].cells[scope] =
                    metric_is_held_by(&metrics->items[m], kind) ? own[m] : NO_VALUE;
            else if (scope > 0)
                sums[result->tree.scopes.items[scope].parent * width + m] += own[m];
        for (size_t m = 0; m < metrics->count; m++)
            if (metrics->items[m].kind == METRIC_ADDITIVE)
                metrics->items[m].cells[scope] = metric_weigh(metrics, &metrics->items[m], own);
    }
    free(sums);
    return !error_is_set(error);
}

/* Scopes stay in source order, which suits comparing runs, unless a sort was asked for. */
static void order_scopes(struct result *result, bool by_metric)
{
    double *weights = allocate(result->tree.scopes.count, sizeof *weights);
    for (uint32_t scope = 0; by_metric && scope < result->tree.scopes.count; scope++) {
        double value = metric_value(&result->metrics.items[result->metrics.sort], scope);
        weights[scope] = isnan(value) ? -INFINITY : value;
    }
    result->order = scope_tree_preorder(&result->tree, weights);
    free(weights);
}

bool result_finish(struct result *result, const struct metric_request *given, struct error *error)
{
    for (size_t i = 0; i < result->modules.count; i++)
        complete_answer(result, &result->modules.items[i]);
    result_fit_places(result, error);

    /* A fleet's phases come with each JVM's values, as long as that stays a usable table. */
    enum { MOST_JVM_COLUMNS = 1024 };
    struct metric_request request = *given;
    if (!request.has_mode && profile_find(result->profile, "jvms") && result->threads.rows > 1)
        *(result->threads.rows > MOST_JVM_COLUMNS ? &request.wants_spread
                                                  : &request.wants_threads) = true;

    if (error_is_set(error) || !define_metrics(result, &request, error) ||
        !sum_charges(result, error) || !result_spread(result, &request, error))
        return false;
    metrics_derive(&result->metrics, result->tree.scopes.count);
    order_scopes(result, request.sort != NULL);
    result->notes = profile_load_texts(result->profile, "notes", error);
    result_build_view(result, error);
    result_add_focus(result, &request, error);
    result_add_call_tables(result);
    result_note_attribution(result);
    result_find_sources(result);
    result_add_frequencies(result, &request, error);
    result_add_findings(result, error);
    result_add_fleet(result, error);
    return !error_is_set(error);
}

struct short_text result_thread_name(const struct result *result, uint64_t thread)
{
    struct short_text name = {""};
    const uint64_t *row =
        thread < result->threads.rows ? table_row(&result->threads, thread) : NULL;
    if (row)
        snprintf(name.text, sizeof name.text, "p%u.t%u", (unsigned)row[THREAD_PROCESS],
                 (unsigned)row[THREAD_NUMBER]);
    return name;
}

uint64_t result_rank(const struct result *result, uint64_t process)
{
    enum { PROCESS_RANK = 1 };
    return process < result->processes.rows ? table_row(&result->processes, process)[PROCESS_RANK]
                                            : NO_VALUE;
}

char *result_thread_phrase(const struct result *result, uint64_t thread)
{
    uint64_t rank = thread < result->threads.rows
                        ? result_rank(result, table_row(&result->threads, thread)[THREAD_PROCESS])
                        : NO_VALUE;
    char *phrase = text_format("thread %s", result_thread_name(result, thread).text);
    if (rank != NO_VALUE)
        text_append(&phrase, " of rank %ju", (uintmax_t)rank);
    return phrase;
}

const struct metric *result_cost(const struct result *result)
{
    const struct metrics *metrics = &result->metrics;
    const struct metric *sort = &metrics->items[metrics->sort];
    if (sort->kind != METRIC_ADDITIVE)
        sort = metrics_find_additive(metrics, "accesses");
    return sort && sort->cells[0] > 0 ? sort : metrics->items;
}

void result_free(struct result *result)
{
    for (size_t i = 0; i < result->modules.count; i++) {
        struct result_module *module = &result->modules.items[i];
        free(module->path);
        free(module->question.code.items);
        free(module->question.data.items);
        free(module->answer.lines.items);
        text_list_free(&module->answer.names);
    }
    for (size_t i = 0; i < result->sources.count; i++) {
        free(result->sources.items[i].path);
        free(result->sources.items[i].copy);
    }
    free(result->modules.items);
    free(result->sources.items);
    free(result->order);
    free(result->focus.categories);
    free(result->focus.thread_costs);
    view_free(&result->view);
    pair_map_free(&result->data_questions);
    table_free(&result->processes);
    table_free(&result->threads);
    scope_tree_free(&result->tree);
    metrics_free(&result->metrics);
    text_list_free(&result->notes);
    text_list_free(&result->findings);
}
