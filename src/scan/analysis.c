#include "scan/unit_analysis.h"

/* Objects precede the cache, which charges its misses to the objects that they find. */
const struct analysis *const analyses[ANALYSIS_COUNT] = {
    &histogram_analysis, &regions_analysis, &objects_analysis,  &cache_analysis,
    &reuse_analysis,     &sharing_analysis, &contexts_analysis,
};

/* Costs come last, because their names give way to the others'. */
const struct unit_analysis *const unit_analyses[UNIT_ANALYSIS_COUNT] = {
    &coverage_analysis, &collector_analysis, &costs_analysis};

const char *obstacle_of_gaps(const struct catalog *catalog,
                             const struct analysis_settings *settings)
{
    (void)settings;
    if (catalog_find_flagged(catalog, PROCESS_FILTERED))
        return "it needs every reference, and the trace is filtered; record without a filter";
    if (catalog_find_flagged(catalog, PROCESS_SAMPLED))
        return "it needs every reference, and the trace is sampled; record one unbroken stretch";
    return NULL;
}
