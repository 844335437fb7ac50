/* hpcmem's own phase times, for --stats. */
#pragma once

#include "team/team.h"

enum phase {
    PHASE_INPUTS,
    PHASE_IMPORT,
    PHASE_PLAN,
    PHASE_SCAN,
    PHASE_WAIT,
    PHASE_SETTLE,
    PHASE_REDUCE,
    PHASE_CORRELATE,
    PHASE_WRITE,
    PHASE_COUNT
};

struct timings {
    double last;
    uint64_t microseconds[PHASE_COUNT];
    uint64_t references;
};

struct timings timings_start(void);

/* Gives the time since the last call to a phase. */
void timings_charge(struct timings *timings, enum phase phase);

/* Collective. Prints on standard error. */
void timings_print(const struct timings *timings, const struct team *team);
