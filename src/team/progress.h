/* Tracks a long phase across ranks without making any of them wait.
 *
 * It prints the share done, the rate and the time left, and tells every rank when one has failed.
 * The span from begin to end is collective, and only meetings may fall inside it. */
#pragma once

#include "system/clock.h"
#include "team/team.h"

enum progress_display { PROGRESS_WHEN_LONG, PROGRESS_ALWAYS, PROGRESS_NEVER };

/* How much the user wants to hear. */
struct verbosity {
    bool is_quiet;
    bool is_verbose;
    bool shows_progress;
};

static inline enum progress_display verbosity_display(struct verbosity verbosity)
{
    if (verbosity.shows_progress)
        return PROGRESS_ALWAYS;
    return verbosity.is_quiet ? PROGRESS_NEVER : PROGRESS_WHEN_LONG;
}

struct progress_tally {
    uint64_t work;
    uint64_t references;
    uint64_t ranks_finished;
    uint64_t ranks_failed;
    uint64_t ranks_interrupted;
    uint64_t calls_for_meeting;
};

/* Collective work that any rank can ask for in the middle of a phase. False ends the phase. */
struct meeting {
    bool (*hold)(void *context);
    void *context;
};

struct progress {
    const struct team *team;
    const char *phase;
    enum progress_display display;
    uint64_t total_work; /* 0 when unknown */
    struct progress_tally mine;
    struct progress_tally summing;
    struct progress_tally all;
    struct meeting meeting;
    bool sum_is_running;
    double start;
    double next_sum;
    double next_line;
};

void progress_begin(struct progress *progress, const struct team *team, const char *phase,
                    uint64_t total_work, enum progress_display display);

/* Adds this rank's latest work. Returns false once another rank is known to have failed. */
bool progress_advance(struct progress *progress, uint64_t work, uint64_t references);

/* Returns once all ranks have held the meeting, or one has failed. */
void progress_call_meeting(struct progress *progress);

/* Whether a signal has asked any rank to stop. */
bool progress_is_interrupted(const struct progress *progress);

void progress_end(struct progress *progress, bool failed);
