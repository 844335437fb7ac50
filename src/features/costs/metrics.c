#include "features/costs/metrics.h"

#include "trace/cost_label.h"

/* What all units together say of one metric. */
struct metric_survey {
    char *group;
    unsigned decimals; /* the most that any has */
    wide_uint bound;   /* of the sum of the units that tell theirs */
    bool has_unknown_sums;
};

struct survey {
    struct string_pool names;
    ARRAY(struct metric_survey) metrics; /* by name */
};

static bool is_taken(const struct ledger *ledger, const char *name)
{
    static const char *const keys[] = {"process",  "thread", "module",  "address",
                                       "id",       "parent", "kind",    "file",
                                       "function", "line",   "end_line"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(keys[i], name))
            return true;
    size_t number = ledger_metric(ledger, name);
    return number < ledger->first_cost_metric || text_list_value(&ledger->formulas, name, NULL);
}

/* A name that a trace or gcov has too gets the tool's behind it. The caller frees. */
static char *metric_name(const struct ledger *ledger, const struct cost_label *label, size_t metric)
{
    const char *name = label->metrics.items[metric];
    return ledger && is_taken(ledger, name) ? text_format("%s_%s", name, label->tool)
                                            : text_copy(name);
}

static void survey_units(struct survey *survey, const struct ledger *ledger, const char *text,
                         uint64_t units)
{
    struct cost_label label = cost_label_parse(text);
    for (size_t i = 0; i < label.metrics.count; i++) {
        char *name = metric_name(ledger, &label, i);
        uint32_t number = string_pool_number(&survey->names, name);
        if (number == survey->metrics.count)
            ARRAY_PUSH(&survey->metrics,
                       ((struct metric_survey){
                           .group = text_format("%s %s", label.tool, label.metrics.items[0])}));
        struct metric_survey *metric = &survey->metrics.items[number];
        struct cost_scale scale = label.scales[i];
        metric->decimals = (unsigned)max_u64(metric->decimals, scale.decimals);
        metric->bound += (wide_uint)units << scale.bits;
        metric->has_unknown_sums |= scale.bits == 0;
        free(name);
    }
    cost_label_free(&label);
}

/* Without a ledger, the metrics keep the names that their units give. */
static struct survey survey_catalog(const struct catalog *catalog, const struct ledger *ledger)
{
    struct string_pool labels = {0};
    struct pair_map units = {0}; /* by label: how many have it */
    FOR_EACH (const struct catalog_unit, unit, &catalog->units)
        if (unit->row->kind == UNIT_COSTS)
            ++*pair_map_slot(&units, string_pool_number(&labels, unit->label), 0);
    struct survey survey = {0};
    for (size_t i = 0; i < labels.strings.count; i++)
        survey_units(&survey, ledger, labels.strings.items[i], pair_map_get(&units, i, 0));
    pair_map_free(&units);
    string_pool_free(&labels);
    return survey;
}

static void survey_free(struct survey *survey)
{
    FOR_EACH (struct metric_survey, metric, &survey->metrics)
        free(metric->group);
    free(survey->metrics.items);
    string_pool_free(&survey->names);
}

bool cost_metrics_check(const struct catalog *catalog, const void *settings, struct error *error)
{
    (void)settings;
    struct survey survey = survey_catalog(catalog, NULL);
    for (size_t i = 0; i < survey.metrics.count; i++) {
        const struct metric_survey *metric = &survey.metrics.items[i];
        const char *name = survey.names.strings.items[i];
        if (metric->bound > (wide_uint)1 << 64)
            error_set(error, EXIT_FAILED,
                      "the inputs' sum of \"%s\" reaches 2^63; analyze fewer at a time, or use a "
                      "larger unit",
                      name);
        else if (metric->decimals > 0 && metric->has_unknown_sums)
            error_set(error, EXIT_FAILED,
                      "\"%s\" has fractions in one input, and is a count in another; rename one",
                      name);
    }
    survey_free(&survey);
    return !error_is_set(error);
}

void cost_metrics_declare(struct ledger *ledger, const void *settings)
{
    (void)settings;
    ledger->first_cost_metric = ledger->metrics.count;
    struct survey survey = survey_catalog(ledger->catalog, ledger);
    for (size_t i = 0; i < survey.metrics.count; i++) {
        const struct metric_survey *metric = &survey.metrics.items[i];
        unsigned fitting = billionths_fitting_decimals(metric->bound * BILLION);
        ledger_declare(ledger, (struct metric_spec){
                                   .name = survey.names.strings.items[i],
                                   .group = metric->group,
                                   .decimals = (unsigned)min_u64(metric->decimals, fitting),
                               });
    }
    survey_free(&survey);
}

void cost_columns_find(struct cost_columns *columns, const struct ledger *ledger, const char *text)
{
    struct cost_label label = cost_label_parse(text);
    columns->count = 0;
    for (size_t i = 0; i < label.metrics.count; i++) {
        char *name = metric_name(ledger, &label, i);
        size_t metric = ledger_metric(ledger, name);
        unsigned given = label.scales[i].decimals;
        unsigned wanted = ledger->metrics.items[metric].decimals;
        ARRAY_PUSH(columns,
                   ((struct cost_column){metric, POWERS_OF_TEN[wanted > given ? wanted - given : 0],
                                         POWERS_OF_TEN[given > wanted ? given - wanted : 0]}));
        free(name);
    }
    cost_label_free(&label);
}
