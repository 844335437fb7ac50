/* Hands counters to their owners when a rank runs low on memory. */
#pragma once

#include "counters/counter_map.h"

struct memory_watch {
    struct counter_maps *maps;
    const struct team *team;
    uint64_t trigger; /* the use at which to hand over */
    unsigned
        thinnings; /* once the counters cannot fit, a sample of them tells how much they need */
    bool has_given_up;
};

struct memory_watch memory_watch_create(struct counter_maps *maps, const struct team *team);

bool memory_watch_is_pressed(const struct memory_watch *watch);

/* Collective. Takes a watch. Returns false if there is no use in going on. */
bool memory_watch_relieve(void *context);

/* Collective. After the scan: fails if the counters did not fit, and says what they need. */
bool memory_watch_check(struct memory_watch *watch, struct error *error);
