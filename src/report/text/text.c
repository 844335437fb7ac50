/* experiment.txt. */
#include "driver/labels.h"
#include "report/cells.h"
#include "report/formats.h"
#include "report/text/text_parts.h"

/* A list has at least this many rows; --top can raise that, to a point. */
enum { LEAST_ROWS = 50, MOST_ROWS = 10000, MOST_THREAD_COLUMNS = 16 };

/* Bits in a set of sections. The features' own follow. */
enum section {
    SECTION_PROGRAM,
    SECTION_MODULE,
    SECTION_FILE,
    SECTION_PROCEDURE,
    SECTION_LOOP,
    SECTION_STATEMENT,
    SECTION_TABLES,
    SECTION_SOURCE,
    SECTION_COUNT
};

struct choices list_text_sections(const struct features *features)
{
    /* The short names are hpcproftt's. */
    static const char *const names[SECTION_COUNT][2] = {
        {"program", "pgm"}, {"module", "lm"},   {"file", "f"},    {"procedure", "p"},
        {"loop", "l"},      {"statement", "s"}, {"tables", NULL}, {"source", "src"}};
    struct choices choices = {0};
    uint64_t bit = 1;
    for (size_t i = 0; i < SECTION_COUNT; i++, bit <<= 1) {
        ARRAY_PUSH(&choices, ((struct choice){names[i][0], bit, CHOICE_PLAIN}));
        if (names[i][1])
            ARRAY_PUSH(&choices, ((struct choice){names[i][1], bit, CHOICE_ALIAS}));
    }
    FOR_EACH (const struct active_feature, feature, features)
        FOR_NAMED (struct text_section, section, feature->type->sections) {
            ARRAY_PUSH(&choices, ((struct choice){section->name, bit, CHOICE_PLAIN}));
            bit <<= 1;
        }
    uint64_t summaries = ~(UINT64_C(1) << SECTION_TABLES | UINT64_C(1) << SECTION_SOURCE);
    ARRAY_PUSH(&choices, ((struct choice){"sum", summaries, CHOICE_ALIAS}));
    ARRAY_PUSH(&choices, ((struct choice){"all", UINT64_MAX, CHOICE_ALIAS}));
    return choices;
}

static const struct {
    enum section section;
    enum scope_kind kind;
    const char *title;
} scope_sections[] = {
    {SECTION_MODULE, SCOPE_MODULE, "Load module summary"},
    {SECTION_FILE, SCOPE_FILE, "File summary"},
    {SECTION_PROCEDURE, SCOPE_FUNCTION, "Procedure summary"},
    {SECTION_LOOP, SCOPE_LOOP, "Loop summary"},
    {SECTION_STATEMENT, SCOPE_LINE, "Statement summary"},
    {SECTION_PROCEDURE, SCOPE_PHASE, "Phase summary"},
};

static bool has_section(const struct report *report, size_t section)
{
    return !report->sections || report->sections >> section & 1;
}

static uint64_t row_limit(const struct report *report)
{
    return min_u64(max_u64(report->top, LEAST_ROWS), MOST_ROWS);
}

static void add_spread_columns(const struct metrics *metrics, const struct metric *metric,
                               struct u32_array *columns)
{
    for (enum population population = 0; population < POPULATION_COUNT; population++) {
        const struct metric *first = metric_spread(metrics, metric, population, 0);
        for (uint32_t statistic = 0; statistic < STATISTIC_COUNT; statistic++)
            ARRAY_PUSH(columns, (uint32_t)(first - metrics->items) + statistic);
    }
}

/* Every metric would not fit on a line. These do: the sort metric, the first few of each input,
 * the formulas, and how the cost is spread. */
static struct u32_array choose_columns(const struct result *result)
{
    enum { LEADING_MEASURED = 3 };
    const struct metrics *metrics = &result->metrics;
    const struct metric *cost = result_cost(result);
    char *thread_prefix = text_format("%s:", cost->name);
    struct u32_array columns = {0};
    size_t thread_columns = 0;
    size_t nth_in_group = 0;
    ARRAY_PUSH(&columns, (uint32_t)metrics->sort);
    for (uint32_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];
        bool is_thread_cost = metric->kind == METRIC_OF_THREAD &&
                              text_starts_with(metric->name, thread_prefix) &&
                              thread_columns++ < MOST_THREAD_COLUMNS;
        bool starts_group =
            metric->group && (i == 0 || !text_equal(metric->group, metric[-1].group));
        nth_in_group = starts_group ? 0 : nth_in_group + 1;
        bool is_leading =
            metric->group && (nth_in_group < LEADING_MEASURED || metric->kind == METRIC_OWN);
        if (i != metrics->sort && metric->is_shown &&
            (is_leading || metric->definition || is_thread_cost))
            ARRAY_PUSH(&columns, i);
    }
    if (cost->first_spread)
        add_spread_columns(metrics, cost, &columns);
    free(thread_prefix);
    return columns;
}

static void print_program(const struct result *result, FILE *stream)
{
    struct grid grid = {0};
    grid_add_column(&grid, "metric", true);
    grid_add_column(&grid, "total", false);
    grid_add_column(&grid, "definition", true);
    FOR_EACH (const struct metric, metric, &result->metrics) {
        if (!metric->is_shown || metric->kind > METRIC_DERIVED ||
            (metric->cells[0] == NO_VALUE && !metric->definition))
            continue;
        grid_add(&grid, metric->name);
        grid_add(&grid, metric_cell_text(result, metric, metric->cells[0], FOR_PEOPLE).text);
        grid_add(&grid, metric->definition ? metric->definition : "");
    }
    FOR_ROWS (const uint64_t, total, &result->totals) {
        const char *name = profile_text(result->profile, total[0]);
        if (metrics_find_additive(&result->metrics, name))
            continue;
        grid_add(&grid, name);
        grid_add(&grid, format_count(total[1]).text);
        grid_add(&grid, "");
    }
    fputs("\nProgram summary\n", stream);
    grid_print(&grid, stream);
}

static void print_scopes(const struct report *report, enum scope_kind kind,
                         const struct u32_array *columns, FILE *stream)
{
    const struct result *result = report->result;
    const struct metric *metrics = result->metrics.items;
    const struct metric *sort = &metrics[result->metrics.sort];
    struct u32_array ranked = rank_scopes(result, kind, sort->cells, sort->type);
    size_t shown = min_u64(ranked.count, row_limit(report));
    struct grid grid = {0};
    for (size_t c = 0; c < columns->count; c++)
        grid_add_metric_columns(&grid, &metrics[columns->items[c]]);
    grid_add_column(&grid, scope_kind_names[kind], true);
    for (size_t i = 0; i < shown; i++) {
        for (size_t c = 0; c < columns->count; c++) {
            const struct metric *metric = &metrics[columns->items[c]];
            grid_add_metric_cells(&grid, result, metric, metric->cells[ranked.items[i]]);
        }
        grid_take(&grid, scope_label(&result->tree, ranked.items[i]));
    }
    grid_print(&grid, stream);
    if (shown < ranked.count)
        fprintf(stream, "  (%s more in experiment.csv)\n", format_count(ranked.count - shown).text);
    free(ranked.items);
}

static void print_tables(const struct report *report, FILE *stream)
{
    const struct profile *profile = report->result->profile;
    FOR_EACH (const struct profile_table, table, &profile->tables) {
        if (!*table->schema.title ||
            features_table_flags(report->result->features, table->schema.name) & TABLE_LEADS)
            continue;
        uint64_t left_out = print_table(report->result, table, row_limit(report), stream);
        if (left_out > 0)
            fprintf(stream, "  (%s more in tables/%s.csv)\n", format_count(left_out).text,
                    table->schema.name);
    }
}

bool write_experiment_text(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    struct output output;
    if (!output_open(&output, report->folder, "experiment.txt", error))
        return false;
    FILE *stream = output.stream;
    print_heading(result, NO_VALUE, stream);
    print_findings(result, SIZE_MAX, SIZE_MAX, stream);
    print_paragraphs("Notes", &result->notes, stream);
    print_paragraphs("Method", &result->methods, stream);
    if (has_section(report, SECTION_PROGRAM))
        print_program(result, stream);

    struct u32_array columns = choose_columns(result);
    for (size_t i = 0; i < COUNT_OF(scope_sections); i++) {
        enum scope_kind needed = scope_sections[i].kind == SCOPE_PHASE ? SCOPE_PHASE : SCOPE_MODULE;
        if (!has_section(report, scope_sections[i].section) || !has_scopes(result, needed))
            continue;
        fprintf(stream, "\n%s\n", scope_sections[i].title);
        print_scopes(report, scope_sections[i].kind, &columns, stream);
    }
    size_t number = SECTION_COUNT;
    FOR_EACH (const struct active_feature, feature, result->features)
        FOR_NAMED (struct text_section, section, feature->type->sections)
            if (has_section(report, number++))
                section->print(result, row_limit(report), stream);

    if (has_section(report, SECTION_TABLES))
        print_tables(report, stream);
    if (has_section(report, SECTION_SOURCE)) {
        print_annotated_sources(result, &columns, stream);
        result_limit_readers(result, &output);
    }
    free(columns.items);
    return output_close(&output, error);
}
