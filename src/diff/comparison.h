/* Two results side by side. Scopes match by names and by nesting, never by addresses or lines. */
#pragma once

#include "diff/result_file.h"

#include <stdio.h>

enum side { OLD, NEW, SIDES };

/* One function or loop, which one side may lack. Clones and inlined copies are added up. */
struct match {
    const struct item *items[SIDES];
};

struct shared_metric {
    const char *name;
    size_t columns[SIDES];
    bool is_additive;
    bool is_rate; /* its values are per million bytes that the program accessed in the bursts */
};

struct comparison {
    const struct result_file *results; /* by side */
    /* What turns the program's counts into rates, by side; zeros where counts are compared. */
    long double rate_factors[SIDES];
    ARRAY(struct shared_metric) metrics;
    ARRAY(struct match) matches; /* the program first */
    ARRAY(long double) values;   /* by match, metric and side */
};

/* Points into the results. */
struct comparison comparison_create(const struct result_file results[SIDES]);
void comparison_free(struct comparison *comparison);

/* The metric's index, or their count. */
size_t comparison_metric(const struct comparison *comparison, const char *name);

/* By side. */
static inline long double *compared_values(const struct comparison *comparison, size_t match,
                                           size_t metric)
{
    return comparison->values.items + (match * comparison->metrics.count + metric) * SIDES;
}

/* The new value minus the old one. */
long double compared_change(const struct comparison *comparison, size_t match, size_t metric);

/* A row of both results' tables/totals.csv, as a rate where counts are. False if one lacks it. */
bool comparison_total(const struct comparison *comparison, const char *name,
                      long double values[SIDES]);

/* Where a result has bursts, how much they caught is chance. So this turns the counts into rates.
 */
void comparison_take_rates(struct comparison *comparison);

/* Such as "stencil.c:9-12 in sweep". The caller frees. */
char *match_label(const struct match *match);

/* `names` are those of the two results. The page opens with the changes of `metric`. */
void comparison_write_page(const struct comparison *comparison, size_t metric,
                           const struct text_list *names, const struct text_list *obstacles,
                           FILE *page);

/* Both order the changes by one metric, the best first. */
void comparison_print_text(const struct comparison *comparison, size_t metric, uint64_t top,
                           FILE *stream);
void comparison_print_csv(const struct comparison *comparison, size_t metric, FILE *stream);

/* A sentence for each. What a result has no table for is not judged, and neither are the `harmless`
 * settings. */
struct text_list obstacles_find(const struct result_file results[SIDES],
                                const struct text_list *harmless);
