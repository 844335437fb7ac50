/* What the user asked of `record`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In accesses of one thread. */
struct recording_window {
    uint64_t skip;
    uint64_t length; /* 0: to the end */
    uint64_t period; /* 0: once */
};

/* What was not given is 0 or NULL. */
struct recording_request {
    char *tracer;
    double overhead; /* in percent */
    uint64_t burst;  /* in milliseconds */
    bool wants_whole;
    struct recording_window window;
    const char *ranks;  /* those to trace */
    uint64_t max_size;  /* of one store part */
    uint64_t max_store; /* of all parts */
    char *stage;
};

static inline bool window_is_given(struct recording_window window)
{
    return window.skip || window.length;
}

static inline bool request_is_whole(const struct recording_request *request)
{
    return request->wants_whole || window_is_given(request->window);
}

/* Of a job with so many ranks. */
uint64_t request_count_traced(const struct recording_request *request, uint64_t ranks);
