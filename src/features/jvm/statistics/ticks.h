/* The windows of ZGC's statistics. The JVM closes a bucket at a tick each second, and an event
 * counts in the bucket in which it ends. */
#pragma once

#include "features/jvm/statistics/jvm.h"

struct ticks {
    uint64_t until;               /* the last tick; NO_VALUE without a clock */
    uint64_t count[WINDOW_COUNT]; /* of the ticks in each window */
    uint64_t from[WINDOW_COUNT];  /* exclusive; 0 if it reaches back to the start */
    bool is_known[WINDOW_COUNT];  /* whether the log covers it */
};

/* The windows end where those of the JVM's last table do, or else with the log. */
struct ticks jvm_find_ticks(const struct jvm *jvm);
