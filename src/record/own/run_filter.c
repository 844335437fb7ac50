#include "record/own/run_filter.h"

/* A thread that spins calls the C library now and then. One that stays in another library for
 * longer does real work, as in a threaded BLAS. */
enum { LONGEST_KEPT_WAIT = 4096, LONGEST_DETOUR = 1024 };

static bool is_waiting(struct run_filter *filter, enum category category, size_t count)
{
    if (may_wait(category)) {
        filter->waiting_runs += count;
        filter->other_runs = 0;
    } else {
        filter->other_runs += count;
    }
    if (category == CATEGORY_APPLICATION || filter->other_runs > LONGEST_DETOUR)
        filter->waiting_runs = 0;
    return filter->waiting_runs > LONGEST_KEPT_WAIT;
}

/* Whether the position is in a window, and for how many accesses that stays so. */
static bool is_in_window(struct recording_window window, uint64_t position, uint64_t *left)
{
    if (position < window.skip) {
        *left = window.skip - position;
        return false;
    }
    uint64_t phase = position - window.skip;
    phase = window.period ? phase % window.period : phase;
    bool is_inside = window.length == 0 || phase < window.length;
    uint64_t end = is_inside ? window.length : window.period;
    *left = end ? end - phase : NO_VALUE;
    return is_inside;
}

enum run_fate run_filter_pass(struct run_filter *filter, const struct recipe *block, size_t *count)
{
    if (filter->drops_waiting)
        return is_waiting(filter, block->category, *count) ? RUN_WAITING : RUN_KEPT;
    if (!window_is_given(filter->window))
        return RUN_KEPT;
    uint64_t left;
    uint64_t accesses = block->shape.site_count;
    bool is_kept = is_in_window(filter->window, filter->position, &left);
    if (*count * accesses > left)
        *count = (left + accesses - 1) / accesses;
    filter->position += *count * accesses;
    return is_kept ? RUN_KEPT : RUN_OUTSIDE_WINDOW;
}

bool run_filter_is_finished(const struct run_filter *filter)
{
    struct recording_window window = filter->window;
    return window.length && !window.period && filter->position >= window.skip + window.length;
}
