/* `diff`: compares two results, and can fail a regression job. */
#include "commands/request.h"
#include "diff/obstacles.h"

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

static bool choose_order(const struct comparison *comparison, const struct job *job, size_t *metric,
                         struct error *error)
{
    static const char *const preferred[] = {"d1_misses", "accesses"};
    const char *name = job->metrics.sort;
    if (name)
        return find_metric(comparison, "--sort", name, metric, error) &&
               (comparison->metrics.items[*metric].is_additive ||
                FAIL_USAGE(error, "--sort %.200s: choose a metric that adds up over scopes", name));
    for (size_t i = 0; i < COUNT_OF(preferred) + comparison->metrics.count; i++) {
        *metric = i < COUNT_OF(preferred) ? comparison_metric(comparison, preferred[i])
                                          : i - COUNT_OF(preferred);
        if (*metric < comparison->metrics.count && comparison->metrics.items[*metric].is_additive)
            return true;
    }
    return FAIL(error,
                "%s and %s have no metric in common; compare results of the same kind of input",
                job->inputs.items[0], job->inputs.items[1]);
}

/* A limit that is exceeded goes to `verdict`. */
static bool check_limits(const struct comparison *comparison, const struct job *job,
                         struct error *verdict, struct error *error)
{
    for (size_t i = 0; i < job->growth_limits.count; i++) {
        const struct growth_limit *limit = &job->growth_limits.items[i];
        size_t metric;
        if (!find_metric(comparison, "--fail-above", limit->metric, &metric, error))
            return false;
        const long double *values = compared_values(comparison, 0, metric);
        if (100 * (values[NEW] - values[OLD]) > limit->percent * fabsl(values[OLD]))
            error_set(verdict, EXIT_REGRESSED, "%s rose from %.15Lg to %.15Lg, by more than %g%%",
                      limit->metric, values[OLD], values[NEW], limit->percent);
    }
    return true;
}

/* Fails the gate if there is one, and otherwise warns. */
static void check_comparable(const struct result_file results[SIDES], const struct job *job,
                             struct error *error)
{
    struct text_list obstacles = obstacles_find(results);
    char *text = text_format("%s and %s are not comparable; record and analyze both alike.",
                             job->inputs.items[OLD], job->inputs.items[NEW]);
    for (size_t i = 0; i < obstacles.count; i++)
        text_append(&text, " %s", obstacles.items[i]);
    if (obstacles.count > 0 && job->growth_limits.count > 0)
        error_set(error, EXIT_FAILED, "%s", text);
    else if (obstacles.count > 0)
        diagnose("warning: %s", text);
    for (enum side side = OLD; side < SIDES && obstacles.count == 0; side++)
        if (!results[side].settings.exists || !results[side].limits.exists)
            diagnose("warning: %s: without its tables/settings.csv and tables/limits.csv, the "
                     "results may not be comparable; give the whole folder of a new analysis",
                     job->inputs.items[side]);
    free(text);
    text_list_free(&obstacles);
}

static void compare(const struct result_file results[SIDES], const struct job *job,
                    struct error *error)
{
    struct comparison comparison = comparison_create(results);
    struct error verdict = {0};
    size_t metric = 0;
    if (choose_order(&comparison, job, &metric, error) &&
        check_limits(&comparison, job, &verdict, error)) {
        if (job->wants_csv)
            comparison_print_csv(&comparison, metric, stdout);
        else if (!job->quiet)
            comparison_print_text(&comparison, metric, job->analysis.top, stdout);
        fflush(stdout);
        check_comparable(results, job, error);
        if (!error_is_set(error))
            *error = verdict;
    }
    comparison_free(&comparison);
}

bool command_diff(struct job *job, const struct team *team, struct error *error)
{
    struct result_file results[SIDES] = {0};
    if (team_is_root(team) && result_file_read(job->inputs.items[OLD], &results[OLD], error) &&
        result_file_read(job->inputs.items[NEW], &results[NEW], error))
        compare(results, job, error);
    result_file_free(&results[OLD]);
    result_file_free(&results[NEW]);
    return team_agree(team, error);
}
