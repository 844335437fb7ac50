/* A thread's samples that are not in the store yet, added up by call path. */
#pragma once

#include "import/trace_builder.h"
#include "runtime/records.h"

struct sampled_path {
    uint64_t frame;
    uint64_t running_ns;
    uint64_t kernel_ns;
    uint64_t page_faults;
};

/* A zeroed one is empty. */
struct time_samples {
    struct pair_map numbers;
    ARRAY(struct sampled_path) paths;
    uint64_t asleep_ns;
    bool are_gaps; /* in a whole trace, so they are not the time of the run */
};

/* Of a sample whose frame is NO_VALUE, only the sleep counts. */
void time_samples_add(struct time_samples *samples, struct sample sample, uint64_t frame);

/* For a whole trace. Drops the samples from before the program asked for one. */
void time_samples_keep_only_gaps(struct time_samples *samples);

static inline bool time_samples_exist(const struct time_samples *samples)
{
    return samples->paths.count > 0 || samples->asleep_ns > 0;
}

/* Adds a unit of costs to the open segment. */
void time_samples_write(const struct time_samples *samples, struct trace_builder *builder);

void time_samples_clear(struct time_samples *samples);
