/* Chooses which of a thread's runs are kept. */
#pragma once

#include "record/own/recipe.h"
#include "record/request.h"

enum run_fate {
    RUN_KEPT,
    RUN_OUTSIDE_WINDOW, /* that --skip, --length and --period give */
    RUN_WAITING,        /* long inside MPI or OpenMP */
};

/* Set the first two members, and zero the rest. */
struct run_filter {
    struct recording_window window;
    bool drops_waiting;
    uint64_t position;     /* in accesses */
    uint64_t waiting_runs; /* in MPI and OpenMP, since the application last ran */
    uint64_t other_runs;   /* in other libraries, since the last of those */
};

/* Of `*count` runs of one block: passes those that share the first one's fate, and sets `*count` to
 * their number. */
enum run_fate run_filter_pass(struct run_filter *filter, const struct recipe *block, size_t *count);

static inline bool may_wait(enum category category)
{
    return category == CATEGORY_MPI || category == CATEGORY_OPENMP;
}

/* If so, run_filter_pass need not be asked. */
static inline bool run_filter_keeps_all(const struct run_filter *filter, const struct recipe *block)
{
    return !may_wait(block->category) && filter->waiting_runs == 0 &&
           !window_is_given(filter->window);
}

/* Whether no more will be kept. */
bool run_filter_is_finished(const struct run_filter *filter);
