#include "driver/metrics.h"

#include "trace/unit_format.h"

#include <math.h>

bool metric_request_derive(struct metric_request *request, struct derivation derivation,
                           struct error *error)
{
    struct formula formula = {0};
    bool ok = *derivation.name ? formula_parse(derivation.formula, &formula, error)
                               : FAIL_USAGE(error, "the metric needs a name");
    formula_free(&formula);
    derivation.name = text_copy(derivation.name);
    derivation.formula = text_copy(derivation.formula);
    ARRAY_PUSH(&request->derivations, derivation);
    return ok;
}

void metric_request_free(struct metric_request *request)
{
    for (size_t i = 0; i < request->derivations.count; i++) {
        free(request->derivations.items[i].name);
        free(request->derivations.items[i].formula);
    }
    free(request->derivations.items);
    category_rules_free(&request->categories);
}

struct u32_array metrics_summed(const struct metrics *metrics, bool of_threads)
{
    struct u32_array summed = {0};
    for (uint32_t i = 0; i < metrics->count; i++)
        if (metrics->items[i].weights || (of_threads && metrics->items[i].kind == METRIC_OF_THREAD))
            ARRAY_PUSH(&summed, i);
    return summed;
}

struct metric *metrics_add(struct metrics *metrics, char *name, enum metric_kind kind,
                           enum value_type type)
{
    struct metric metric = {
        .kind = kind,
        .type = type,
        .is_shown = true,
        .has_percent = kind == METRIC_ADDITIVE || kind == METRIC_OF_THREAD,
        .weights = kind <= METRIC_OWN ? allocate(metrics->measured, sizeof(uint64_t)) : NULL,
    };
    metric.name = name;
    ARRAY_PUSH(metrics, metric);
    return ARRAY_LAST(metrics);
}

static const struct metric *metrics_find(const struct metrics *metrics, const char *name)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (text_equal(metrics->items[i].name, name))
            return &metrics->items[i];
    return NULL;
}

const struct metric *metrics_find_additive(const struct metrics *metrics, const char *name)
{
    const struct metric *metric = metrics_find(metrics, name);
    return metric && metric->kind == METRIC_ADDITIVE ? metric : NULL;
}

static bool report_unknown(const struct metrics *metrics, const char *name, struct error *error)
{
    char *known = text_copy("");
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->items[i].kind != METRIC_SPREAD)
            text_append(&known, "%s%s", i ? ", " : "", metrics->items[i].name);
    error_set(error, EXIT_USAGE, "there is no metric \"%s\"; choose from %s", name, known);
    free(known);
    return false;
}

static bool bind_names(const struct metrics *metrics, struct formula *formula, struct error *error)
{
    FOR_EACH (struct formula_step, step, formula) {
        const struct metric *named = step->name ? metrics_find(metrics, step->name) : NULL;
        if (named)
            step->metric = (size_t)(named - metrics->items);
        if (step->operation != OP_METRIC || named || (!step->name && step->metric < metrics->count))
            continue;
        report_unknown(metrics, step->name ? step->name : "of that index", error);
        error_prefix(error, "column %zu", step->column);
        return false;
    }
    return true;
}

/* The first term of a formula that only adds additive metrics of one scale. Otherwise NULL. */
static const struct metric *first_term(const struct metrics *metrics, const struct formula *formula,
                                       uint64_t largest_factor)
{
    const struct metric *first = NULL;
    FOR_EACH (const struct formula_step, step, formula) {
        if (step->operation != OP_METRIC)
            continue;
        const struct metric *term = &metrics->items[step->metric];
        first = first ? first : term;
        if (term->kind != METRIC_ADDITIVE || term->decimals != first->decimals)
            return NULL;
    }
    return formula_is_sum(formula, largest_factor) ? first : NULL;
}

/* A sum stays an exact integer, and can be spread over threads like a measured metric. */
static struct metric *add_formula(struct metrics *metrics, const struct derivation *derivation,
                                  struct formula formula)
{
    const struct metric *term = first_term(metrics, &formula, derivation->largest_factor);
    bool is_sum = term != NULL;
    unsigned decimals = is_sum ? term->decimals : 0;
    struct metric *metric =
        metrics_add(metrics, text_copy(derivation->name), is_sum ? METRIC_ADDITIVE : METRIC_DERIVED,
                    is_sum ? VALUE_COUNT : VALUE_REAL);
    metric->definition = text_copy(derivation->formula);
    metric->formula = formula;
    metric->decimals = decimals;
    for (size_t i = 0; is_sum && i < formula.count; i++)
        for (size_t m = 0; formula.items[i].operation == OP_METRIC && m < metrics->measured; m++)
            metric->weights[m] +=
                formula_factor(&formula, i) * metrics->items[formula.items[i].metric].weights[m];
    return metric;
}

static bool define(struct metrics *metrics, const struct derivation *derivation,
                   struct error *error)
{
    struct formula formula = {0};
    const struct metric *existing = metrics_find(metrics, derivation->name);
    bool ok =
        formula_parse(derivation->formula, &formula, error) && bind_names(metrics, &formula, error);
    /* NAME=NAME changes only how a metric is shown. */
    bool is_itself = ok && formula.count == 1 && formula.items[0].operation == OP_METRIC &&
                     &metrics->items[formula.items[0].metric] == existing;
    if (ok && existing && !is_itself)
        ok = FAIL_USAGE(error, "a metric of this name exists; choose another");
    if (!ok) {
        error_prefix(error, "derived metric %s=%.200s", derivation->name, derivation->formula);
        formula_free(&formula);
        return false;
    }
    struct metric *metric = is_itself ? &metrics->items[formula.items[0].metric]
                                      : add_formula(metrics, derivation, formula);
    if (is_itself)
        formula_free(&formula);
    metric->is_shown = derivation->is_shown;
    metric->has_percent = derivation->has_percent && metric->kind == METRIC_ADDITIVE;
    return true;
}

static bool is_redefined(const struct metric_request *request, const char *name)
{
    for (size_t i = 0; i < request->derivations.count; i++)
        if (text_equal(request->derivations.items[i].name, name))
            return true;
    return false;
}

static void define_spread(struct metrics *metrics, size_t additive)
{
    static const char *const populations[POPULATION_COUNT] = {"process", "thread"};
    static const char *const statistics[STATISTIC_COUNT] = {"mean", "sdev", "cv",
                                                            "min",  "max",  "argmax"};
    metrics->items[additive].first_spread = metrics->count;
    for (size_t population = 0; population < POPULATION_COUNT; population++) {
        for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
            enum value_type type = statistic <= STAT_CV ? VALUE_REAL : VALUE_COUNT;
            if (statistic == STAT_ARGMAX)
                type = population == ACROSS_PROCESSES ? VALUE_PROCESS : VALUE_THREAD;
            char *name = text_format("%s:%s_%s", metrics->items[additive].name,
                                     populations[population], statistics[statistic]);
            unsigned decimals = type == VALUE_COUNT ? metrics->items[additive].decimals : 0;
            metrics_add(metrics, name, METRIC_SPREAD, type)->decimals = decimals;
        }
    }
}

static void define_spreads(struct metrics *metrics, size_t first)
{
    for (size_t i = first, end = metrics->count; i < end; i++)
        if (metrics->items[i].weights)
            define_spread(metrics, i);
}

/* NULL if there is none. */
static const struct metric *find_role(const struct metrics *metrics,
                                      const struct features *features, enum metric_role role)
{
    struct text_list names = features_metrics(features, role);
    const struct metric *metric = NULL;
    for (size_t i = 0; !metric && i < names.count; i++)
        metric = metrics_find(metrics, names.items[i]);
    text_list_free(&names);
    return metric;
}

/* Bursts give ratios, and only samples of time say how much each scope weighs. */
static const struct metric *find_cost(const struct metrics *metrics,
                                      const struct features *features)
{
    const struct metric *time = metrics_find_time(metrics);
    const struct metric *modelled = metrics_find_additive(metrics, MODELLED_COST_METRIC);
    return time ? time : modelled ? modelled : find_role(metrics, features, ROLE_COST);
}

const struct metric *metrics_find_time(const struct metrics *metrics)
{
    const struct metric *time = metrics_find_additive(metrics, TIME_METRIC);
    return time && time->group && text_starts_with(time->group, OWN_TRACER " ") ? time : NULL;
}

static bool choose_sort(struct metrics *metrics, const char *name, const struct features *features,
                        struct error *error)
{
    const struct metric *cost = find_cost(metrics, features);
    const struct metric *metric = name ? metrics_find(metrics, name) : cost;
    metrics->cost = cost && cost->kind == METRIC_ADDITIVE ? (size_t)(cost - metrics->items) : 0;
    metrics->sort = metric ? (size_t)(metric - metrics->items) : 0;
    if (!metric && metrics->count > 1 &&
        find_role(metrics, features, ROLE_AUXILIARY) == metrics->items)
        metrics->sort = 1;
    if (metric || !name)
        return true;
    report_unknown(metrics, name, error);
    error_prefix(error, "--sort");
    return false;
}

bool metrics_define(struct metrics *metrics, const struct metric_specs *measured,
                    const struct text_list *ready_made, const struct metric_request *request,
                    const struct features *features, struct error *error)
{
    *metrics = (struct metrics){.measured = measured->count};
    for (size_t i = 0; i < measured->count; i++) {
        const struct metric_spec *spec = &measured->items[i];
        struct metric *metric =
            metrics_add(metrics, text_copy(spec->name),
                        spec->holder == HELD_BY_ALL ? METRIC_ADDITIVE : METRIC_OWN, VALUE_COUNT);
        metric->decimals = spec->decimals;
        metric->group = spec->group;
        metric->holder = spec->holder;
        metric->weights[i] = 1;
    }
    for (size_t i = 0; i + 1 < ready_made->count; i += 2) {
        /* No count of misses overflows with such a factor. */
        enum { LARGEST_FACTOR = 4096 };
        struct derivation derivation = {ready_made->items[i], ready_made->items[i + 1], true, true,
                                        LARGEST_FACTOR};
        if (!is_redefined(request, derivation.name) && !define(metrics, &derivation, error))
            return false;
    }
    /* Each formula can use the spreads of all sums before it. */
    size_t spread = 0;
    for (size_t i = 0;; i++) {
        if (request->modes & MODE_STATS)
            define_spreads(metrics, spread);
        spread = metrics->count;
        if (i == request->derivations.count)
            return choose_sort(metrics, request->sort, features, error);
        if (!define(metrics, &request->derivations.items[i], error))
            return false;
    }
}

void metrics_free(struct metrics *metrics)
{
    FOR_EACH (struct metric, metric, metrics) {
        free(metric->name);
        free(metric->definition);
        free(metric->weights);
        free(metric->cells);
        formula_free(&metric->formula);
    }
    free(metrics->items);
}

uint64_t metric_weigh(const struct metrics *metrics, const struct metric *metric,
                      const uint64_t *measured)
{
    size_t number = (size_t)(metric - metrics->items);
    if (number < metrics->measured)
        return measured[number];
    uint64_t sum = 0;
    for (size_t i = 0; i < metrics->measured; i++)
        sum += metric->weights[i] * measured[i];
    return sum;
}

double metric_value(const struct metric *metric, uint32_t scope)
{
    uint64_t cell = metric->cells[scope];
    if (cell == NO_VALUE)
        return NAN;
    return metric->type == VALUE_REAL ? cell_to_real(cell) : metric_amount(metric, cell);
}

void metrics_derive(struct metrics *metrics, size_t scopes)
{
    double *values = allocate(metrics->count, sizeof *values);
    FOR_EACH (struct metric, metric, metrics) {
        const struct formula *formula = &metric->formula;
        if (metric->kind != METRIC_DERIVED)
            continue;
        double *stack = allocate(formula->count, sizeof *stack);
        for (uint32_t scope = 0; scope < scopes; scope++) {
            for (size_t s = 0; s < formula->count; s++)
                if (formula->items[s].operation == OP_METRIC)
                    values[formula->items[s].metric] =
                        metric_value(&metrics->items[formula->items[s].metric], scope);
            double value = formula_evaluate(formula, values, stack);
            metric->cells[scope] = isnan(value) ? NO_VALUE : cell_from_real(value);
        }
        free(stack);
    }
    free(values);
}
