/* The parts of the descriptor that have a file of their own. */
#pragma once

#include "report/report.h"
#include "scan/unit_analysis.h"

extern const struct metric_spec gcov_metrics[];
extern const struct unit_analysis gcov_merging;

void result_add_frequencies(struct result *result, const void *settings);
bool write_lcov(const struct report *report, struct error *error);
bool write_gcda(const struct report *report, struct error *error);
