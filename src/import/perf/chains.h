/* Turns the code and the callers of perf's samples into rows of a store. */
#pragma once

#include "import/perf/image.h"

struct perf_locator {
    struct trace_builder *builder;
    const struct image_modules *process;
    const struct image_modules *kernel;
    bool *has_absolute_chains; /* most versions of perf print offsets into the files instead */
};

struct sample_position {
    uint64_t mapping; /* these two as in a cost */
    uint64_t address;
    uint64_t run_address; /* of the sampled instruction; 0 if it is unknown */
};

struct sample_position perf_locate_sample(const struct perf_locator *locator,
                                          const struct perf_sample *sample);
