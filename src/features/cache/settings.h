/* The simulated machine. */
#pragma once

#include "descriptor/feature.h"
#include "machine/machine.h"

struct catalog;

struct cache_settings {
    struct cache_geometry caches[CACHE_COUNT]; /* the user's, and after `adapt` the machine's too */
    char *machine_name;                        /* as the user gave it, or NULL */
    struct machine named;

    /* Without a machine, the model is cachegrind's. */
    bool has_machine;
    bool is_recorded;
    struct machine machine;
};

extern const struct feature cache_feature;
extern const struct option_spec cache_options[];

void cache_settings_adapt(void *opaque, const struct catalog *catalog,
                          const struct text_list *given, bool needs_machine);
void cache_settings_release(void *settings);
