/* Finds the strides of a loop nest in the addresses of one access. */
#pragma once

#include "features/advice/tables.h"

struct stride_level {
    uint64_t address; /* the latest */
    uint64_t latest_step;
    uint64_t stride; /* the step that leads a majority vote */
    uint64_t votes;
    uint64_t steps;
    uint64_t breaks; /* steps that were neither the stride nor the step before */
};

/* Start with a zeroed one. */
struct strides {
    bool has_begun;
    struct stride_level levels[WALK_LEVELS];
};

/* Takes `count` addresses, which is at least one. */
void strides_add(struct strides *strides, uint64_t start, uint64_t stride, uint64_t count);

/* Fills in the levels of a row of "walks". */
void strides_write(const struct strides *strides, uint64_t *row);
