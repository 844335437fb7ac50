#include "analysis/analysis.h"

const struct analysis *const analyses[ANALYSIS_COUNT] = {
    &histogram_analysis,
    &regions_analysis,
};
