/* The simulated caches. */
#pragma once

#include "descriptor/feature.h"

enum cache_name { CACHE_I1, CACHE_D1, CACHE_LL, CACHE_COUNT };

struct cache_geometry {
    uint64_t size;
    uint64_t ways;
    uint64_t line_size;
};

/* The feature's settings are a geometry for each cache. */
extern const struct feature cache_feature;
extern const struct option_spec cache_options[];
