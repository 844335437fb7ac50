/* `diff`: compares two results, and can fail a regression job. */
#include "commands/commands.h"
#include "diff/comparison.h"
#include "system/staging.h"
#include "trace/unit_format.h"

#include <math.h>

static bool find_metric(const struct comparison *comparison, const char *option, const char *name,
                        size_t *metric, struct error *error)
{
    *metric = comparison_metric(comparison, name);
    if (*metric < comparison->metrics.count &&
        !isnan(compared_values(comparison, 0, *metric)[OLD]) &&
        !isnan(compared_values(comparison, 0, *metric)[NEW]))
        return true;
    return FAIL_USAGE(error,
                      "%s: the two results do not both have a total of \"%.200s\"; name a "
                      "column of their experiment.csv",
                      option, name);
}

static bool choose_order(const struct comparison *comparison, const struct request *request,
                         size_t *metric, struct error *error)
{
    const char *name = request->metrics.sort;
    if (name)
        return find_metric(comparison, "--sort", name, metric, error) &&
               (comparison->metrics.items[*metric].is_additive ||
                FAIL_USAGE(error, "--sort %.200s: choose a metric that adds up over scopes", name));
    *metric = comparison_metric(comparison, TIME_METRIC);
    if (comparison->rate_factors[OLD] > 0 && *metric < comparison->metrics.count)
        return true;
    static const enum metric_role preferred[] = {ROLE_MISSES, ROLE_COST};
    for (size_t role = 0; role < COUNT_OF(preferred); role++) {
        struct text_list names = features_metrics(&request->features, preferred[role]);
        *metric = comparison_metric(comparison, names.count ? names.items[0] : "");
        text_list_free(&names);
        if (*metric < comparison->metrics.count && comparison->metrics.items[*metric].is_additive)
            return true;
    }
    for (*metric = 0; *metric < comparison->metrics.count; ++*metric)
        if (comparison->metrics.items[*metric].is_additive)
            return true;
    return FAIL(error,
                "%s and %s have no metric in common; compare results of the same kind of input",
                request->operands.items[0], request->operands.items[1]);
}

/* A limit that is exceeded goes to `verdict`. */
static bool check_limits(const struct comparison *comparison, const struct request *request,
                         struct error *verdict, struct error *error)
{
    FOR_EACH (const struct growth_limit, limit, &request->growth_limits) {
        size_t metric = comparison_metric(comparison, limit->metric);
        long double totals[SIDES];
        bool is_total_only = metric == comparison->metrics.count &&
                             comparison_total(comparison, limit->metric, totals);
        if (!is_total_only &&
            !find_metric(comparison, "--fail-above", limit->metric, &metric, error))
            return false;
        const long double *values = is_total_only ? totals : compared_values(comparison, 0, metric);
        if (100 * (values[NEW] - values[OLD]) > limit->percent * fabsl(values[OLD]))
            error_set(verdict, EXIT_REGRESSED, "%s rose from %.15Lg to %.15Lg, by more than %g%%",
                      limit->metric, values[OLD], values[NEW], limit->percent);
    }
    return true;
}

static struct text_list list_obstacles(const struct result_file results[SIDES],
                                       const struct request *request)
{
    struct text_list harmless = {0};
    for (size_t i = 0; i < request->options.count; i++)
        if (request->options.items[i].spec->only_chooses_rows)
            text_list_add(&harmless, request->options.items[i].spec->name);
    struct text_list obstacles = obstacles_find(results, &harmless);
    text_list_free(&harmless);
    return obstacles;
}

static bool write_page(const struct comparison *comparison, size_t metric,
                       const struct request *request, struct error *error)
{
    static const char name[] = "page";
    if (path_exists(request->page))
        return FAIL(error, "%s: exists already; remove it, or choose another --html",
                    request->page);
    struct staging staging = {0};
    struct output output;
    if (staging_begin(&staging, request->page, LEFTOVERS_REMOVED, error) &&
        output_open(&output, staging.path, name, error)) {
        struct text_list obstacles = list_obstacles(comparison->results, request);
        comparison_write_page(comparison, metric, &request->operands, &obstacles, output.stream);
        text_list_free(&obstacles);
        if (output_close(&output, error))
            staging_commit_file(&staging, name, false, error);
    }
    staging_end(&staging);
    return !error_is_set(error);
}

/* Fails the gate if there is one, and otherwise warns. */
static bool check_comparable(const struct result_file results[SIDES], const struct request *request,
                             struct error *error)
{
    struct text_list obstacles = list_obstacles(results, request);
    char *text = text_format("%s and %s are not comparable; record and analyze both alike.",
                             request->operands.items[OLD], request->operands.items[NEW]);
    for (size_t i = 0; i < obstacles.count; i++)
        text_append(&text, " %s", obstacles.items[i]);
    if (obstacles.count > 0 && request->growth_limits.count > 0)
        error_set(error, EXIT_FAILED, "%s", text);
    else if (obstacles.count > 0)
        diagnose("warning: %s", text);
    for (enum side side = OLD; side < SIDES && obstacles.count == 0; side++)
        if (!results[side].tables.settings.exists || !results[side].tables.limits.exists)
            diagnose("warning: %s: without its tables/settings.csv and tables/limits.csv, the "
                     "results may not be comparable; give the whole folder of a new analysis",
                     request->operands.items[side]);
    free(text);
    text_list_free(&obstacles);
    return !error_is_set(error);
}

static bool compare(const struct result_file results[SIDES], const struct request *request,
                    struct error *error)
{
    struct comparison comparison = comparison_create(results);
    struct error verdict = {0};
    size_t metric = 0;
    if (choose_order(&comparison, request, &metric, error) &&
        check_limits(&comparison, request, &verdict, error) &&
        (!request->page || write_page(&comparison, metric, request, error))) {
        if (request->wants_csv)
            comparison_print_csv(&comparison, metric, stdout);
        else if (!request->verbosity.is_quiet)
            comparison_print_text(&comparison, metric, request->scan.top, stdout);
        fflush(stdout);
        if (check_comparable(results, request, error))
            *error = verdict;
    }
    comparison_free(&comparison);
    return !error_is_set(error);
}

bool command_diff(struct request *request, const struct team *team, struct error *error)
{
    struct result_file results[SIDES] = {0};
    if (team_is_root(team) &&
        result_file_read(request->operands.items[OLD], &results[OLD], error) &&
        result_file_read(request->operands.items[NEW], &results[NEW], error))
        compare(results, request, error);
    result_file_free(&results[OLD]);
    result_file_free(&results[NEW]);
    return team_agree(team, error);
}
