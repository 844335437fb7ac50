/* The tables of the feature. */
#pragma once

#include "tables/table_spec.h"

enum { ADVICE_WALKS, ADVICE_ROWS, ADVICE_TRAFFIC, ADVICE_ACCESSES };
extern const struct table_spec advice_tables[];

/* Those up to ADVICE_CONFLICT lower the traffic, and the last two have no cure. */
enum advice_kind {
    ADVICE_INTERCHANGE,
    ADVICE_SPLIT,
    ADVICE_BLOCK,
    ADVICE_FUSE,
    ADVICE_CONFLICT,
    ADVICE_IRREGULAR,
    ADVICE_CHASE,
    ADVICE_TLB,
    ADVICE_FALSE_SHARING,
    ADVICE_TRUE_SHARING,
    ADVICE_FIRST_TOUCH,
    ADVICE_ALLOCATION,
    ADVICE_IMBALANCE,
    ADVICE_STREAM,
    ADVICE_NOT_MEMORY,
    ADVICE_KIND_COUNT
};

/* "walks": how an instruction moves through memory in the first process that runs it. The range is
 * that of all its threads, and the rest is from the busiest. */
enum {
    WALK_MODULE,
    WALK_ADDRESS,
    WALK_PROCESS,
    WALK_FIRST_THREAD,
    WALK_LAST_THREAD,
    WALK_LOW,
    WALK_HIGH,
    WALK_ACCESSES,
    WALK_SIZE,
    WALK_FIRST_LEVEL,
};

/* Level 0 goes from access to access. Each further one goes between the places at which the level
 * before it broke its stride, so the levels follow the loops of a nest from the inside out. */
enum { LEVEL_STRIDE, LEVEL_STEPS, LEVEL_BREAKS, LEVEL_WIDTH };
enum { WALK_LEVELS = 4, WALK_WIDTH = WALK_FIRST_LEVEL + WALK_LEVELS * LEVEL_WIDTH };
