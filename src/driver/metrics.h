/* The columns of the result: measured metrics, and those that are computed from them. */
#pragma once

#include "base/digits.h"
#include "descriptor/feature.h"
#include "driver/formula.h"
#include "structure/scope_tree.h"
#include "trace/category.h"

struct derivation {
    char *name;
    char *formula;
    bool is_shown;
    bool has_percent;
    uint64_t largest_factor; /* with which it still counts as a sum; 0 for a user's */
};

enum metric_mode { MODE_SUM = 1 << 0, MODE_STATS = 1 << 1, MODE_THREAD = 1 << 2 };

/* What the user asked of the driver. */
struct metric_request {
    ARRAY(struct derivation) derivations;
    struct category_rules categories;
    uint64_t modes; /* 0 if -M was not given */
    char *sort;     /* NULL for the default */
};

/* Checks the formula's syntax, and adds a copy of the derivation. */
bool metric_request_derive(struct metric_request *request, struct derivation derivation,
                           struct error *error);
void metric_request_free(struct metric_request *request);

enum metric_kind {
    METRIC_ADDITIVE, /* measured, or a sum of measured ones */
    METRIC_OWN,      /* measured for some scopes alone, such as a function's entries */
    METRIC_DERIVED,
    METRIC_SPREAD,
    METRIC_OF_THREAD,
};

enum population { ACROSS_PROCESSES, ACROSS_THREADS, POPULATION_COUNT };

enum statistic { STAT_MEAN, STAT_SDEV, STAT_CV, STAT_MIN, STAT_MAX, STAT_ARGMAX, STATISTIC_COUNT };

enum value_type { VALUE_COUNT, VALUE_REAL, VALUE_PROCESS, VALUE_THREAD };

struct metric {
    char *name;
    char *definition; /* a formula's text; NULL for the others */
    enum metric_kind kind;
    enum value_type type;
    unsigned decimals; /* of a VALUE_COUNT, whose cells are in units of ten to the minus this */
    const char *group; /* of a measured metric */
    enum metric_holder holder;
    bool is_shown;
    bool has_percent;
    struct formula formula;
    uint64_t *weights;   /* of an additive or own metric: how often it counts each measured one */
    size_t first_spread; /* by population and statistic; 0 if it has none */
    uint64_t *cells;     /* by scope, as in a table */
};

struct metrics {
    ARRAY_FIELDS(struct metric);
    size_t measured; /* these come first */
    size_t sort;
    size_t cost; /* the recorder's time, or else the additive one with ROLE_COST, or else 0 */
    /* Each thread has `per_thread` metrics, one for each that has weights; 0 without -M thread. */
    size_t first_of_thread;
    size_t per_thread;
};

/* `ready_made` alternates names and formulas. Defines no cells, so it can check a request before
 * any work is done. Needs metrics_free even after a failure. */
bool metrics_define(struct metrics *metrics, const struct metric_specs *measured,
                    const struct text_list *ready_made, const struct metric_request *request,
                    const struct features *features, struct error *error);
void metrics_free(struct metrics *metrics);

/* Takes over the name. The result is valid until the next addition. */
struct metric *metrics_add(struct metrics *metrics, char *name, enum metric_kind kind,
                           enum value_type type);

/* The metrics that can be summed up a tree: the measured ones, and their sums. With
 * `of_threads`, each thread's too. The caller frees `items`. */
struct u32_array metrics_summed(const struct metrics *metrics, bool of_threads);

/* NULL if absent. */
const struct metric *metrics_find_additive(const struct metrics *metrics, const char *name);

/* What the recorder has sampled, or NULL. */
const struct metric *metrics_find_time(const struct metrics *metrics);

/* An additive metric's value for a row of measured values. */
uint64_t metric_weigh(const struct metrics *metrics, const struct metric *metric,
                      const uint64_t *measured);

static inline bool metric_is_held_by(const struct metric *metric, enum scope_kind kind)
{
    if (metric->holder == HELD_BY_ALL)
        return true;
    if (metric->holder == HELD_BY_PHASES)
        return kind == SCOPE_PHASE;
    return metric->holder == HELD_BY_LOOPS ? kind == SCOPE_LOOP : KIND_BIT(kind) & FUNCTION_KINDS;
}

/* What one in a cell stands for is the inverse of this. */
static inline double metric_cells_per_unit(const struct metric *metric)
{
    return (double)POWERS_OF_TEN[metric->decimals];
}

/* A VALUE_COUNT's cell as a number, and as text for people. */
static inline double metric_amount(const struct metric *metric, uint64_t cell)
{
    return (double)cell / metric_cells_per_unit(metric);
}

static inline struct short_text metric_amount_text(const struct metric *metric, uint64_t cell)
{
    return format_amount(cell, metric->decimals);
}

/* NaN for an empty cell. */
double metric_value(const struct metric *metric, uint32_t scope);

static inline const struct metric *metric_spread(const struct metrics *metrics,
                                                 const struct metric *metric,
                                                 enum population population,
                                                 enum statistic statistic)
{
    return &metrics->items[metric->first_spread + (size_t)population * STATISTIC_COUNT + statistic];
}

/* Fills the derived metrics' cells from the others. */
void metrics_derive(struct metrics *metrics, size_t scopes);
