/* Decides when the program runs translated.
 *
 * A recording opens with one long burst, which is all of a small run. After that come regular
 * bursts, at the same moments on all ranks, and short ones that are aimed at code without a trace.
 * The whole length of a burst counts as lost time, so the overhead has a bound. */
#pragma once

#include "record/request.h"
#include "runtime/channel.h"

/* What the recording has come to so far. */
struct recording_figures {
    uint64_t kept_words;
    uint64_t application_accesses;
    uint64_t bytes;
    double tracer_share; /* of the sampled time, spent in the tracer's functions */
    bool has_wishes;
};

struct schedule {
    struct channel *channel;
    double share;    /* of the time, that bursts may take */
    uint64_t length; /* of a regular burst */
    uint64_t period;
    uint64_t aim_price;  /* of an aimed burst, to the whole job */
    uint64_t most_bytes; /* or 0 */

    uint64_t start;
    uint64_t spent;
    double tracer_share;
    bool is_opening;
    uint64_t latest_step;
    struct recording_figures opening; /* at that step, and then at the opening's end */
    uint64_t next_burst;
    bool is_armed;
};

/* Before the program starts. `traced_ranks` counts those of the whole job. */
struct schedule schedule_begin(struct channel *channel, const struct recording_request *request,
                               uint64_t traced_ranks, uint64_t most_bytes);

/* Starts and ends bursts. Returns when it wants to be asked again at the latest. */
uint64_t schedule_step(struct schedule *schedule, struct recording_figures figures);

/* Whether some of the run goes without a trace from now on. */
static inline bool schedule_has_gaps(const struct schedule *schedule)
{
    return !schedule->is_opening && !schedule->channel->wants_whole;
}
