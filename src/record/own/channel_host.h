/* The recorder's end of the channel. */
#pragma once

#include "base/error.h"
#include "runtime/channel.h"

struct channel_host {
    struct channel *channel;
    uint32_t lane_count;
    int descriptor;
    uint64_t **words; /* by lane, once it has been used */
};

/* Programs that are started from now on load the tracer, and find the channel. */
bool channel_host_open(struct channel_host *host, const char *tracer_library, struct error *error);

const uint64_t *channel_host_words(struct channel_host *host, uint32_t lane);

/* Gives the words before a position back to the lane's writer. */
void channel_host_consume(struct lane *lane, uint32_t position);

/* Sleeps until the deadline, unless the doorbell rings or has rung since it showed `rings`. */
void channel_host_wait(const struct channel_host *host, uint32_t rings, uint64_t deadline);

/* From now on the programs run as if there were no recorder. */
void channel_host_dismiss(const struct channel_host *host);

/* Accepts one that failed to open. */
void channel_host_close(struct channel_host *host);
