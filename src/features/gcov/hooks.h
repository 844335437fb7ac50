/* The parts of the descriptor that have a file of their own. */
#pragma once

#include "base/text.h"
#include "import/importer.h"
#include "report/report.h"
#include "scan/unit_analysis.h"

extern const struct metric_spec gcov_metrics[];
extern const struct unit_analysis gcov_merging;

void result_add_frequencies(struct result *result, const void *settings);
bool write_lcov(const struct report *report, struct error *error);
bool write_gcda(const struct report *report, struct error *error);

extern const struct importer gcov_notes_importer;
extern const struct importer gcov_data_importer;
extern const struct importer gcov_set_importer;

/* As struct importer describes them. */
void gcov_find_sets(void **state, const char *folder, size_t depth, struct text_list *files,
                    struct text_list *sets);
bool gcov_list_set(const char *folder, struct text_list *files, struct error *error);
