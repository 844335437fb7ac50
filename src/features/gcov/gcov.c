/* Merges the gcov profiles of many ranks. doc/profiles.md describes it. */
#include "features/gcov/hooks.h"
#include "features/gcov/settings.h"
#include "features/gcov/tables.h"

const struct feature gcov_feature = {
    .name = "gcov",
    .options = gcov_options,
    .settings_size = sizeof(struct gcov_settings),
    .release_settings = gcov_settings_release,
    .need = &(const struct need){"gcov data", UNIT_BIT(UNIT_GCOV_DATA), "coverage"},
    .metrics = gcov_metrics,
    .tables = gcov_tables,
    .importers = (const struct importer *const[]){&gcov_notes_importer, &gcov_data_importer,
                                                  &gcov_set_importer, NULL},
    .unit_analysis = &gcov_merging,
    .derive = result_add_frequencies,
    .formats = (const struct report_format[]){{"lcov", write_lcov, .is_default = false},
                                              {"gcda", write_gcda, .is_default = false},
                                              {0}},
};
