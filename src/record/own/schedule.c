#include "record/own/schedule.h"

#include "base/number.h"

#include <math.h>

enum { DEFAULT_OVERHEAD = 10, DEFAULT_BURST_MS = 80, AIMS_PER_BURST = 8 };

/* A small run has about 100 million accesses. Of the 3 s that any run may cost, the rest goes to
 * starting and to finishing the store. */
enum { OPENING_ACCESSES = 120000000 };
static const double FREE_SECONDS = 2.4;

/* Of the overhead: the share of all bursts, since samples take some too, and of the regular ones.
 */
static const double BURSTS_SHARE = 0.8;
static const double REGULAR_SHARE = 0.55;

static const double BYTES_AFTER_AN_HOUR = 280e6;

struct schedule schedule_begin(struct channel *channel, const struct recording_request *request,
                               uint64_t traced_ranks, uint64_t most_bytes)
{
    /* Ranks wait for each other, and aim at their own moments. But many aim at the same code. */
    enum { MOST_SEPARATE_AIMS = 4 };
    double overhead = (request->overhead > 0 ? request->overhead : DEFAULT_OVERHEAD) / 100;
    uint64_t length = (request->burst ? request->burst : DEFAULT_BURST_MS) * MILLISECOND;
    struct schedule schedule = {
        .channel = channel,
        .share = BURSTS_SHARE * overhead / (1 + BURSTS_SHARE * overhead),
        .length = length,
        .period = (uint64_t)((double)length * (1 + 1 / (REGULAR_SHARE * overhead))),
        .aim_price = length / AIMS_PER_BURST * min_u64(traced_ranks, MOST_SEPARATE_AIMS),
        .most_bytes = most_bytes,
        .start = channel_now(),
        .is_opening = !request->burst && !channel->only_samples,
    };
    schedule.latest_step = schedule.start;
    if (schedule.is_opening || channel->wants_whole)
        burst_begin(&channel->burst, UINT64_MAX);
    return schedule;
}

static double seconds_at(const struct schedule *schedule, uint64_t now)
{
    return (double)(now - schedule->start) / SECOND;
}

static bool can_afford(const struct schedule *schedule, uint64_t now, uint64_t price)
{
    /* What tracking the heap takes is no longer there for bursts, but some must remain. */
    double share = fmax(schedule->share - schedule->tracer_share, schedule->share / 4);
    return (double)(schedule->spent + price) / SECOND <=
           FREE_SECONDS + share * seconds_at(schedule, now);
}

/* A program that sleeps or spins loses nothing by being translated, and logs little that is kept.
 * No word takes longer than this, even if its block had to be translated first. */
static void charge_opening(struct schedule *schedule, struct recording_figures figures,
                           uint64_t now)
{
    enum { SLOWEST_WORD_NS = 1000 };
    schedule->spent +=
        min_u64(now - schedule->latest_step,
                (figures.kept_words - schedule->opening.kept_words) * SLOWEST_WORD_NS);
    schedule->latest_step = now;
    schedule->opening = figures;
    schedule->is_opening = figures.application_accesses < OPENING_ACCESSES &&
                           can_afford(schedule, now, 0) &&
                           (schedule->most_bytes == 0 || figures.bytes < schedule->most_bytes / 2);
}

/* What the part may have grown by since the opening. It follows the square root of the time, so
 * bursts thin out but never stop, and it only nears the part's limit. */
static double allowed_growth(const struct schedule *schedule, uint64_t now)
{
    enum { HOUR = 3600 };
    double hourly =
        fmax(BYTES_AFTER_AN_HOUR - (double)schedule->opening.bytes, BYTES_AFTER_AN_HOUR / 4);
    double growth = hourly * sqrt(seconds_at(schedule, now) / HOUR);
    if (schedule->most_bytes == 0)
        return growth;
    double room = 0.8 * fmax((double)schedule->most_bytes - (double)schedule->opening.bytes, 1);
    double slowness = log1p(seconds_at(schedule, now) / 10);
    return fmin(growth, room * slowness / (slowness + 3));
}

/* The realtime clock is the one that nodes share. A burst's place in its period varies, so that
 * bursts do not keep step with the program's own rhythm. */
static uint64_t find_next_burst(const struct schedule *schedule, uint64_t now)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    uint64_t number = timespec_nanoseconds(wall) / schedule->period + 1;
    uint64_t delay = hash_pair(number, 0) % (schedule->period - schedule->length);
    return now + (number * schedule->period + delay - timespec_nanoseconds(wall));
}

static void aim(struct schedule *schedule, bool is_wanted, uint64_t now)
{
    struct burst_control *burst = &schedule->channel->burst;
    if (schedule->is_armed && (!is_wanted || burst->armed_length == 0)) {
        bool has_fired = atomic_exchange(&burst->armed_length, 0) == 0;
        schedule->spent += has_fired ? schedule->aim_price : 0;
        schedule->is_armed = false;
    } else if (!schedule->is_armed && is_wanted &&
               can_afford(schedule, now, schedule->aim_price + schedule->length)) {
        burst->armed_length = schedule->length / AIMS_PER_BURST;
        schedule->is_armed = true;
    }
}

static void run_bursts(struct schedule *schedule, struct recording_figures figures, uint64_t now)
{
    /* A burst waits until it can be of some size. */
    enum { LEAST_SHARE_OF_GROWTH = 32 };
    struct burst_control *burst = &schedule->channel->burst;
    double growth = allowed_growth(schedule, now);
    double room = growth - ((double)figures.bytes - (double)schedule->opening.bytes);
    bool has_room = room > growth / LEAST_SHARE_OF_GROWTH;
    if (now < burst->deadline && (room < 0 || burst->deadline == UINT64_MAX))
        burst->deadline = now;

    bool is_due = schedule->next_burst != 0 && now >= schedule->next_burst;
    aim(schedule, figures.has_wishes && has_room && !is_due && now >= burst->deadline, now);
    if (is_due && has_room && can_afford(schedule, now, schedule->length)) {
        burst_begin(burst, schedule->next_burst + schedule->length);
        schedule->spent += schedule->length;
    }
    if (is_due || schedule->next_burst == 0)
        schedule->next_burst = find_next_burst(schedule, now);
}

uint64_t schedule_step(struct schedule *schedule, struct recording_figures figures)
{
    struct channel *channel = schedule->channel;
    uint64_t now = channel_now();
    schedule->tracer_share = figures.tracer_share;
    if (channel->only_samples)
        return UINT64_MAX;
    if (channel->wants_whole) {
        aim(schedule, false, now);
        if (channel->burst.deadline != UINT64_MAX)
            burst_begin(&channel->burst, UINT64_MAX);
        return UINT64_MAX;
    }
    if (schedule->is_opening)
        charge_opening(schedule, figures, now);
    if (schedule->is_opening)
        return UINT64_MAX;
    run_bursts(schedule, figures, now);
    return schedule->next_burst;
}
