/* The options of the feature. */
#pragma once

#include "base/ratio.h"
#include "descriptor/option.h"

struct input_weight {
    char *path; /* absolute */
    struct ratio factor;
};

struct input_weights {
    ARRAY_FIELDS(struct input_weight);
    uint64_t denominator; /* common to all; 0 if there are none */
};

struct gcov_settings {
    bool skips_stale;
    struct ratio scale; /* zeroed if none was given */
    struct input_weights weights;
    uint64_t hot_threshold;
    uint64_t unroll; /* 0 if not given */
};

extern const struct option_spec gcov_options[];

void gcov_settings_release(void *settings);
