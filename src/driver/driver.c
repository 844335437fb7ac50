#include "driver/driver.h"

#include "driver/focus.h"
#include "driver/steps.h"

#include <math.h>
#include <string.h>

enum { MODULE_PATH, MODULE_BUILD_ID };

static void read_modules(struct result *result, const struct path_rules *rules)
{
    struct table table = profile_load(result->profile, "modules", NO_VALUE);
    FOR_ROWS (const uint64_t, row, &table) {
        struct result_module module = {.scope = NO_INDEX, .unknown_line = NO_INDEX};
        module.question.path = profile_text(result->profile, row[MODULE_PATH]);
        module.question.build_id = profile_text(result->profile, row[MODULE_BUILD_ID]);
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

static bool charge_module(struct result *result, const uint64_t *row, size_t metrics)
{
    if (row[CHARGE_MODULE] >= result->modules.count)
        return false;
    struct result_module *module = &result->modules.items[row[CHARGE_MODULE]];
    if (!module->charges)
        module->charges = allocate(metrics, sizeof *module->charges);
    for (size_t m = 0; m < metrics; m++)
        module->charges[m] += row[CHARGE_KEYS + m];
    return true;
}

static void ask_about_table(struct result *result, const struct profile_table *table)
{
    bool has_charges = table == profile_find(result->profile, "sites");
    FOR_STORED_ROWS (row, cursor, result->profile, table)
        if (!ask_about_row(result, &table->schema, row) ||
            (has_charges && !charge_module(result, row, table->schema.width - CHARGE_KEYS)))
            row_cursor_reject(&cursor);
}

/* The first input's name; for a set of profiles, that of the folder that holds them all. */
static const char *default_title(struct result *result)
{
    const struct table *processes = &result->processes;
    size_t input = table_find_column(processes, "input");
    if (processes->rows == 0 || input == processes->width)
        return "hpcmem";

    char *common = text_copy(profile_text(result->profile, table_row(processes, 0)[input]));
    bool is_set =
        profile_find(result->profile, "places") && result_total(result, "instructions") == NO_VALUE;
    for (size_t i = 1; is_set && i < processes->rows; i++) {
        const char *other = profile_text(result->profile, table_row(processes, i)[input]);
        for (char *slash;
             !path_is_within(other, common) && (slash = strrchr(common, '/')) && slash > common;)
            *slash = '\0';
    }
    return path_base_name(
        profile_text(result->profile, profile_take_text(result->profile, common)));
}

static bool check_tables(const struct profile *profile, const struct features *features,
                         struct error *error)
{
    const struct profile_table *charges = profile_find(profile, core_tables[CORE_CHARGES].name);
    size_t metrics = max_u64(charges ? charges->schema.width : 0, CHARGE_KEYS + 1) - CHARGE_KEYS;
    struct table_specs specs = features_tables(features);
    FOR_EACH (const struct table_spec, spec, &specs) {
        const struct profile_table *table = profile_find(profile, spec->name);
        struct text_list columns = text_split(spec->columns, " ");
        size_t least_width = columns.count + (spec->flags & TABLE_HAS_METRICS ? metrics : 0);
        if (table ? table->schema.width < least_width : spec->flags & TABLE_REQUIRED)
            error_set(error, EXIT_FAILED,
                      "%s: table \"%s\" is missing or lacks columns; restore the file, or analyze "
                      "the trace again",
                      profile->path, spec->name);
        text_list_free(&columns);
    }
    free(specs.items);
    return !error_is_set(error);
}

bool driver_open(struct result *result, struct profile *profile, const struct features *features,
                 const char *title, struct path_rules *rules, struct error *error)
{
    *result = (struct result){.features = features,
                              .profile = profile,
                              .rules = rules,
                              .place_module = NO_INDEX,
                              .tree = scope_tree_create(SCOPE_PROGRAM, "")};
    if (!check_tables(profile, features, error))
        return false;
    result->processes = profile_load(profile, "processes", NO_VALUE);
    result->threads = profile_load(profile, "threads", NO_VALUE);
    result->totals = profile_load(profile, "totals", NO_VALUE);
    result->title = title ? title : default_title(result);
    size_t processes = result->processes.rows;
    result->extent = text_format(
        "%s process%s, %s thread%s", format_count(processes).text, processes == 1 ? "" : "es",
        format_count(result->threads.rows).text, plural_ending(result->threads.rows));
    read_modules(result, rules);
    if (profile_find(profile, "places"))
        result->place_module = (uint32_t)result->modules.count - 1;
    for (size_t i = 0; i < profile->tables.count; i++)
        if (names_addresses(&profile->tables.items[i].schema))
            ask_about_table(result, &profile->tables.items[i]);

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

/* A profile of version 1 has no table "measures": all its metrics are a trace's. */
static struct metric_specs read_measures(const struct profile *profile)
{
    const struct table *charges = &profile_find(profile, "sites")->schema;
    struct table described = profile_load(profile, "measures", NO_VALUE);
    struct metric_specs metric_specs = {0};
    for (size_t i = 0; i < charges->width - CHARGE_KEYS; i++) {
        struct metric_spec spec = {
            .name = charges->columns[CHARGE_KEYS + i].name,
            .group = TRACE_GROUP,
            .decimals = (unsigned)min_u64(charges->columns[CHARGE_KEYS + i].extent, MOST_DECIMALS)};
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
    struct metric_specs measured = read_measures(result->profile);
    struct text_list ready_made = profile_load_texts(result->profile, "formulas");
    bool ok =
        metrics_define(&result->metrics, &measured, &ready_made, request, result->features, error);
    text_list_free(&ready_made);
    free(measured.items);
    for (size_t i = 0; ok && i < result->metrics.count; i++)
        result->metrics.items[i].cells = allocate(result->tree.scopes.count, sizeof(uint64_t));
    return ok;
}

/* If no module was described, each has one line, and the table needs no second reading. */
static bool charge_unknown_lines(const struct result *result, uint64_t *sums)
{
    size_t width = result->metrics.measured;
    bool has_any = false;
    FOR_EACH (const struct result_module, module, &result->modules) {
        if (module->charges &&
            (module->answer.status != MODULE_NOT_SOUGHT || module->unknown_line == NO_INDEX))
            return false;
        has_any |= module->charges != NULL;
    }
    FOR_EACH (const struct result_module, module, &result->modules)
        if (module->charges)
            memcpy(sums + module->unknown_line * width, module->charges, width * sizeof *sums);
    return has_any;
}

static void charge_lines(const struct result *result, uint64_t *sums)
{
    size_t width = result->metrics.measured;
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, profile_find(result->profile, "sites")) {
        uint32_t line = result_next_line(result, row[CHARGE_MODULE], row[CHARGE_ADDRESS], &hint);
        if (line == NO_INDEX)
            row_cursor_reject(&cursor);
        for (size_t m = 0; line != NO_INDEX && m < width; m++)
            sums[line * width + m] += row[CHARGE_KEYS + m];
    }
}

static bool sum_charges(struct result *result, struct error *error)
{
    const struct metrics *metrics = &result->metrics;
    size_t width = metrics->measured;
    uint64_t *sums = allocate(result->tree.scopes.count, width * sizeof *sums);
    if (!charge_unknown_lines(result, sums))
        charge_lines(result, sums);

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

/* Scopes stay in source order, which suits comparing results, unless a sort was asked for. */
static void order_scopes(struct result *result, bool by_metric)
{
    double *weights = allocate(result->tree.scopes.count, sizeof *weights);
    for (uint32_t scope = 0; by_metric && scope < result->tree.scopes.count; scope++) {
        double value = metric_value(&result->metrics.items[result->metrics.sort], scope);
        weights[scope] = isnan(value) ? -INFINITY : value;
    }
    result->order = scope_tree_preorder(&result->tree, weights);
    result->positions = allocate(result->tree.scopes.count, sizeof *result->positions);
    for (uint32_t nth = 0; nth < result->tree.scopes.count; nth++)
        result->positions[result->order[nth]] = nth;
    free(weights);
}

static void call_features(struct result *result)
{
    FOR_EACH (const struct active_feature, feature, result->features)
        if (feature->type->derive)
            feature->type->derive(result, feature->settings);
    FOR_EACH (const struct active_feature, feature, result->features)
        if (feature->type->conclude)
            feature->type->conclude(result);
}

bool driver_finish(struct result *result, struct metric_request request, bool wants_view,
                   struct error *error)
{
    for (size_t i = 0; i < result->modules.count; i++)
        complete_answer(result, &result->modules.items[i]);
    result_fit_places(result);
    FOR_EACH (const struct active_feature, feature, result->features)
        if (feature->type->choose_mode)
            feature->type->choose_mode(result, &request);
    if (error_is_set(error) || !define_metrics(result, &request, error) ||
        !sum_charges(result, error) || !result_spread(result, request.modes, error))
        return false;
    metrics_derive(&result->metrics, result->tree.scopes.count);
    order_scopes(result, request.sort != NULL);

    result->notes = profile_load_texts(result->profile, "notes");
    result->methods = profile_load_texts(result->profile, "methods");
    if (wants_view || profile_find(result->profile, "context_sites"))
        result_build_view(result, request.sort == NULL);
    result_add_focus(result, &request);
    result_note_attribution(result);
    result_find_sources(result);
    call_features(result);
    return !error_is_set(error);
}
