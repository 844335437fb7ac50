/* What a change did to the findings, and to the traffic of the loops that they are about. */
#pragma once

#include "diff/comparison.h"

/* One finding's rows of tables/advice.csv. A side that lacks it has NULL. */
struct finding_pair {
    char *const *rows[SIDES];
};

struct finding_pairs {
    ARRAY_FIELDS(struct finding_pair);
};

/* There are none unless both results have advice. The caller frees `items`. */
struct finding_pairs comparison_pair_findings(const struct comparison *comparison);

/* Such as "a.c:3 in sweep, on grid". The caller frees. */
char *finding_pair_place(const struct finding_pair *pair);

/* Of one loop of the source, with all its inlined copies. Zeros unless it is hot. */
struct traffic {
    double share;
    double iterations;
    double bytes[TRAFFIC_LEVELS];
};

struct traffic match_traffic(const struct comparison *comparison, size_t match, enum side side);

void comparison_print_advice(const struct comparison *comparison, uint64_t top, FILE *stream);
