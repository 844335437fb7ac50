#include "driver/result.h"
#include "driver/focus.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MODULE_PATH, MODULE_BUILD_ID };

static void read_modules(struct profile *profile, const struct path_rules *rules,
                         struct error *error)
{
    struct table table = reduced_load(profile->reduced, "modules", NO_VALUE, error);
    for (size_t i = 0; i < table.rows; i++) {
        struct profile_module module = {.scope = NO_INDEX, .unknown_line = NO_INDEX};
        module.question.path = reduced_text(profile->reduced, table_row(&table, i)[MODULE_PATH]);
        module.question.build_id =
            reduced_text(profile->reduced, table_row(&table, i)[MODULE_BUILD_ID]);
        module.path = path_rules_rewrite(rules, module.question.path);
        ARRAY_PUSH(&profile->modules, module);
    }
    table_free(&table);
}

static void ask_about_data(struct profile *profile, uint64_t module, uint64_t address,
                           uint64_t extent)
{
    struct address_ranges *data = &profile->modules.items[module].question.data;
    uint64_t *slot = pair_map_slot(&profile->data_questions, extent << 32 | module, address);
    if (*slot == 0) {
        ARRAY_PUSH(data, ((struct address_range){address, saturating_add(address, extent)}));
        *slot = data->count;
    }
}

static bool ask_about_row(struct profile *profile, const struct table *schema, const uint64_t *row)
{
    for (size_t i = 1; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];
        uint64_t module = row[i - 1];
        if ((column->type != COLUMN_CODE && column->type != COLUMN_SYMBOL) || module == NO_VALUE)
            continue;
        if (module >= profile->modules.count)
            return false;
        if (column->type == COLUMN_CODE)
            ARRAY_PUSH(&profile->modules.items[module].question.code, row[i]);
        else if (row[i] != NO_VALUE)
            ask_about_data(profile, module, row[i], column->extent);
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

static void ask_about_table(struct profile *profile, const struct reduced_table *table,
                            struct error *error)
{
    struct row_cursor cursor = row_cursor_open(profile->reduced, table, error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));)
        if (!ask_about_row(profile, &table->schema, row))
            row_cursor_reject(&cursor);
    row_cursor_close(&cursor);
}

/* The first input's name; for a set of profiles, that of the folder that holds them all. */
static const char *default_title(struct profile *profile)
{
    const struct table *processes = &profile->processes;
    size_t input = table_find_column(processes, "input");
    if (processes->rows == 0 || input == processes->width)
        return "hpcmem";

    char *common = text_copy(reduced_text(profile->reduced, table_row(processes, 0)[input]));
    for (size_t i = 1; reduced_find(profile->reduced, "places") && i < processes->rows; i++) {
        const char *other = reduced_text(profile->reduced, table_row(processes, i)[input]);
        for (char *slash;
             !path_is_within(other, common) && (slash = strrchr(common, '/')) && slash > common;)
            *slash = '\0';
    }
    return path_base_name(
        reduced_text(profile->reduced, reduced_take_text(profile->reduced, common)));
}

bool profile_open(struct profile *profile, struct reduced_profile *reduced, const char *title,
                  struct path_rules *rules, struct error *error)
{
    *profile = (struct profile){.reduced = reduced,
                                .rules = rules,
                                .place_module = NO_INDEX,
                                .tree = scope_tree_create(SCOPE_PROGRAM, "")};
    profile->processes = reduced_load(reduced, "processes", NO_VALUE, error);
    profile->threads = reduced_load(reduced, "threads", NO_VALUE, error);
    profile->title = title ? title : default_title(profile);
    read_modules(profile, rules, error);
    if (reduced_find(reduced, "places"))
        profile->place_module = (uint32_t)profile->modules.count - 1;
    for (size_t i = 0; i < reduced->tables.count; i++)
        if (names_addresses(&reduced->tables.items[i].schema))
            ask_about_table(profile, &reduced->tables.items[i], error);

    for (size_t i = 0; i < profile->modules.count; i++) {
        struct profile_module *module = &profile->modules.items[i];
        u64_array_make_set(&module->question.code);
        /* The index keeps two builds at one path apart. */
        struct scope scope = {.kind = SCOPE_MODULE, .name = module->path, .address = i};
        if (module->question.code.count > 0 && i != profile->place_module)
            module->scope = scope_tree_child(&profile->tree, 0, scope);
    }
    return !error_is_set(error);
}

/* Gives every listed instruction a line, so that nothing is dropped. */
static void complete_answer(struct profile *profile, struct profile_module *module)
{
    struct u32_array *lines = &module->answer.lines;
    while (lines->count < module->question.code.count)
        ARRAY_PUSH(lines, NO_INDEX);
    for (size_t i = 0; module->scope != NO_INDEX && i < lines->count; i++) {
        if (lines->items[i] != NO_INDEX)
            continue;
        if (module->unknown_line == NO_INDEX)
            module->unknown_line = scope_tree_unknown_line(&profile->tree, module->scope);
        lines->items[i] = module->unknown_line;
    }
}

uint32_t profile_line_of(const struct profile *profile, uint64_t module, uint64_t address)
{
    if (module >= profile->modules.count)
        return NO_INDEX;
    const struct profile_module *holder = &profile->modules.items[module];
    size_t below = ARRAY_COUNT_AT_OR_BELOW(&holder->question.code, address);
    return below > 0 ? holder->answer.lines.items[below - 1] : NO_INDEX;
}

const char *profile_symbols_at(const struct profile *profile, uint64_t module, uint64_t address,
                               uint64_t extent)
{
    uint64_t number = pair_map_get(&profile->data_questions, extent << 32 | module, address);
    if (number == 0 || number > profile->modules.items[module].answer.names.count)
        return "";
    return profile->modules.items[module].answer.names.items[number - 1];
}

/* A profile of version 1 has no table "measures": all its metrics are a trace's. */
static struct measures read_measures(const struct reduced_profile *reduced, struct error *error)
{
    const struct table *sites = &reduced_find(reduced, "sites")->schema;
    struct table described = reduced_load(reduced, "measures", NO_VALUE, error);
    struct measures measures = {0};
    for (size_t i = 0; i < sites->width - SITE_KEYS; i++) {
        struct measure measure = {.name = sites->columns[SITE_KEYS + i].name, .group = TRACE_GROUP};
        if (i < described.rows) {
            measure.group = reduced_text(reduced, table_row(&described, i)[MEASURE_GROUP]);
            measure.holder = (enum measure_holder)min_u64(table_row(&described, i)[MEASURE_HOLDER],
                                                          HELD_BY_PHASES);
        }
        ARRAY_PUSH(&measures, measure);
    }
    table_free(&described);
    return measures;
}

static bool define_metrics(struct profile *profile, const struct metric_request *request,
                           struct error *error)
{
    struct measures measured = read_measures(profile->reduced, error);
    struct text_list ready_made = reduced_load_texts(profile->reduced, "formulas", error);
    bool ok = metrics_define(&profile->metrics, &measured, &ready_made, request, error);
    text_list_free(&ready_made);
    free(measured.items);
    for (size_t i = 0; ok && i < profile->metrics.count; i++)
        profile->metrics.items[i].cells = allocate(profile->tree.scopes.count, sizeof(uint64_t));
    return ok;
}

static bool sum_sites(struct profile *profile, struct error *error)
{
    const struct metrics *metrics = &profile->metrics;
    size_t width = metrics->measured;
    uint64_t *sums = allocate(profile->tree.scopes.count, width * sizeof *sums);
    struct row_cursor cursor =
        row_cursor_open(profile->reduced, reduced_find(profile->reduced, "sites"), error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));) {
        uint32_t line = profile_line_of(profile, row[SITE_MODULE], row[SITE_ADDRESS]);
        if (line == NO_INDEX)
            row_cursor_reject(&cursor);
        for (size_t m = 0; line != NO_INDEX && m < width; m++)
            sums[line * width + m] += row[SITE_KEYS + m];
    }
    row_cursor_close(&cursor);

    for (size_t scope = profile->tree.scopes.count; scope-- > 0;) {
        const uint64_t *own = sums + scope * width;
        enum scope_kind kind = profile->tree.scopes.items[scope].kind;
        for (size_t m = 0; m < width; m++)
            if (metrics->items[m].kind == METRIC_OWN)
                metrics->items[m].cells[scope] =
                    metric_is_held_by(&metrics->items[m], kind) ? own[m] : NO_VALUE;
            else if (scope > 0)
                sums[profile->tree.scopes.items[scope].parent * width + m] += own[m];
        for (size_t m = 0; m < metrics->count; m++)
            if (metrics->items[m].kind == METRIC_ADDITIVE)
                metrics->items[m].cells[scope] = metric_weigh(metrics, &metrics->items[m], own);
    }
    free(sums);
    return !error_is_set(error);
}

/* Scopes stay in source order, which suits comparing runs, unless a sort was asked for. */
static void order_scopes(struct profile *profile, bool by_metric)
{
    double *weights = allocate(profile->tree.scopes.count, sizeof *weights);
    for (uint32_t scope = 0; by_metric && scope < profile->tree.scopes.count; scope++) {
        double value = metric_value(&profile->metrics.items[profile->metrics.sort], scope);
        weights[scope] = isnan(value) ? -INFINITY : value;
    }
    profile->order = scope_tree_preorder(&profile->tree, weights);
    free(weights);
}

bool profile_finish(struct profile *profile, const struct metric_request *given,
                    struct error *error)
{
    for (size_t i = 0; i < profile->modules.count; i++)
        complete_answer(profile, &profile->modules.items[i]);
    profile_fit_places(profile, error);

    /* A fleet's phases come with each JVM's values, as long as that stays a usable table. */
    enum { MOST_JVM_COLUMNS = 1024 };
    struct metric_request request = *given;
    if (!request.has_mode && reduced_find(profile->reduced, "jvms") && profile->threads.rows > 1)
        *(profile->threads.rows > MOST_JVM_COLUMNS ? &request.wants_spread
                                                   : &request.wants_threads) = true;

    if (error_is_set(error) || !define_metrics(profile, &request, error) ||
        !sum_sites(profile, error) || !profile_spread(profile, &request, error))
        return false;
    metrics_derive(&profile->metrics, profile->tree.scopes.count);
    order_scopes(profile, request.sort != NULL);
    profile->notes = reduced_load_texts(profile->reduced, "notes", error);
    profile_build_view(profile, error);
    profile_add_focus(profile, &request, error);
    profile_add_call_tables(profile);
    profile_note_attribution(profile);
    profile_find_sources(profile);
    profile_add_frequencies(profile, &request, error);
    profile_add_findings(profile, error);
    profile_add_fleet(profile, error);
    return !error_is_set(error);
}

struct short_text profile_thread_name(const struct profile *profile, uint64_t thread)
{
    struct short_text name = {""};
    const uint64_t *row =
        thread < profile->threads.rows ? table_row(&profile->threads, thread) : NULL;
    if (row)
        snprintf(name.text, sizeof name.text, "p%u.t%u", (unsigned)row[THREAD_PROCESS],
                 (unsigned)row[THREAD_NUMBER]);
    return name;
}

uint64_t profile_rank(const struct profile *profile, uint64_t process)
{
    enum { PROCESS_RANK = 1 };
    return process < profile->processes.rows ? table_row(&profile->processes, process)[PROCESS_RANK]
                                             : NO_VALUE;
}

char *profile_thread_phrase(const struct profile *profile, uint64_t thread)
{
    uint64_t rank =
        thread < profile->threads.rows
            ? profile_rank(profile, table_row(&profile->threads, thread)[THREAD_PROCESS])
            : NO_VALUE;
    char *phrase = text_format("thread %s", profile_thread_name(profile, thread).text);
    if (rank != NO_VALUE)
        text_append(&phrase, " of rank %ju", (uintmax_t)rank);
    return phrase;
}

const struct metric *profile_cost(const struct profile *profile)
{
    const struct metrics *metrics = &profile->metrics;
    const struct metric *sort = &metrics->items[metrics->sort];
    if (sort->kind != METRIC_ADDITIVE)
        sort = metrics_find_additive(metrics, "accesses");
    return sort && sort->cells[0] > 0 ? sort : metrics->items;
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->modules.count; i++) {
        struct profile_module *module = &profile->modules.items[i];
        free(module->path);
        free(module->question.code.items);
        free(module->question.data.items);
        free(module->answer.lines.items);
        text_list_free(&module->answer.names);
    }
    for (size_t i = 0; i < profile->sources.count; i++) {
        free(profile->sources.items[i].path);
        free(profile->sources.items[i].copy);
    }
    free(profile->modules.items);
    free(profile->sources.items);
    free(profile->order);
    free(profile->focus.categories);
    free(profile->focus.thread_costs);
    view_free(&profile->view);
    pair_map_free(&profile->data_questions);
    table_free(&profile->processes);
    table_free(&profile->threads);
    scope_tree_free(&profile->tree);
    metrics_free(&profile->metrics);
    text_list_free(&profile->notes);
    text_list_free(&profile->findings);
}
