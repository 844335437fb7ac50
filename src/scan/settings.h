/* The options that shape every scan, whatever its analyses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cut { CUT_START, CUT_STOP, CUT_COUNT };

/* Each is NULL if it was not given. */
struct selection {
    char *ranks;
    char *threads;
    char *functions[CUT_COUNT];
};

/* Among the named analyses: all that the input supports. */
#define ALL_ANALYSES (UINT64_C(1) << 63)

struct scan_settings {
    uint64_t analyses; /* a bit for each feature that -a names; 0 asks for the defaults */
    uint64_t line_size;
    uint64_t top; /* NO_VALUE for all */
    bool merge_processes;
    struct selection selection;
};

static inline bool selection_has_cuts(const struct selection *selection)
{
    return selection->functions[CUT_START] || selection->functions[CUT_STOP];
}
