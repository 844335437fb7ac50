#include "team/progress.h"

#include "base/number.h"
#include "system/interruption.h"

#include <inttypes.h>
#include <stdio.h>

static const double SECONDS_BETWEEN_SUMS = 0.02;

static double seconds_between_lines(const struct progress *progress)
{
    return progress->display == PROGRESS_ALWAYS ? 1 : 10;
}

void progress_begin(struct progress *progress, const struct team *team, const char *phase,
                    uint64_t total_work, enum progress_display display)
{
    *progress = (struct progress){
        .team = team,
        .phase = phase,
        .display = team_is_root(team) ? display : PROGRESS_NEVER,
        .total_work = total_work,
        .start = seconds_now(),
    };
    progress->next_line = progress->start + seconds_between_lines(progress);
}

static void print_line(struct progress *progress, double now)
{
    const struct progress_tally *all = &progress->all;
    double elapsed = now - progress->start;
    double millions = (double)all->references / 1e6;
    char estimate[64] = "";
    if (progress->total_work > 0 && all->work > 0) {
        double share =
            (double)min_u64(all->work, progress->total_work) / (double)progress->total_work;
        uint64_t left = (uint64_t)(elapsed * (1 - share) / share + 0.5);
        snprintf(estimate, sizeof estimate, ", %.0f%% done, %" PRIu64 ":%02" PRIu64 " left",
                 100 * share, left / 60, left % 60);
    }
    diagnose("%s: %.1f million references at %.1f million a second%s", progress->phase, millions,
             millions / elapsed, estimate);
    progress->next_line = now + seconds_between_lines(progress);
}

static void take_step(struct progress *progress, bool wait)
{
    const struct transport *transport = progress->team->transport;
    double now = seconds_now();
    if (!progress->sum_is_running) {
        if (!wait && now < progress->next_sum)
            return;
        progress->mine.ranks_interrupted = interruption_came();
        progress->summing = progress->mine;
        progress->sum_is_running = true;
        progress->next_sum = now + SECONDS_BETWEEN_SUMS;
        if (transport)
            transport->start_sum((void *)&progress->summing,
                                 sizeof progress->summing / sizeof(uint64_t));
    }
    if (transport && !transport->finish_sum(wait))
        return;
    progress->sum_is_running = false;
    progress->all = progress->summing;
    if (progress->all.calls_for_meeting > 0 && progress->all.ranks_failed == 0) {
        progress->mine.calls_for_meeting = 0;
        if (!progress->meeting.hold(progress->meeting.context))
            progress->all.ranks_failed = progress->mine.ranks_failed = 1;
    }
    if (progress->display != PROGRESS_NEVER && now >= progress->next_line)
        print_line(progress, now);
}

bool progress_advance(struct progress *progress, uint64_t work, uint64_t references)
{
    progress->mine.work += work;
    progress->mine.references += references;
    take_step(progress, false);
    return progress->all.ranks_failed == 0;
}

void progress_call_meeting(struct progress *progress)
{
    progress->mine.calls_for_meeting = 1;
    while (progress->mine.calls_for_meeting > 0 && progress->all.ranks_failed == 0)
        take_step(progress, true);
}

bool progress_is_interrupted(const struct progress *progress)
{
    return interruption_came() || progress->all.ranks_interrupted > 0;
}

void progress_end(struct progress *progress, bool failed)
{
    progress->mine.ranks_finished = 1;
    progress->mine.ranks_failed |= failed;
    /* Every rank sees the same sequence of sums, so all leave after the same one. */
    while (progress->all.ranks_finished < progress->team->size)
        take_step(progress, true);
    if (progress->display == PROGRESS_ALWAYS && progress->all.ranks_failed == 0 &&
        !progress_is_interrupted(progress))
        print_line(progress, seconds_now());
}
