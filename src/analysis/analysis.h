/* The interface between the scan and an analysis. To add an analysis, write one and list it in
 * analysis.c. It sees batches and a team, and knows neither MPI nor HDF5. */
#ifndef HPCMEM_ANALYSIS_ANALYSIS_H
#define HPCMEM_ANALYSIS_ANALYSIS_H

#include "model/code.h"

struct analysis_settings {
    uint64_t line_size;
    uint64_t region_size;
    uint64_t top; /* NO_VALUE for all */
    bool merge_processes;
};

/* How well the front caches of page tables did, for --stats. */
struct lookup_statistics {
    uint64_t lookups;
    uint64_t misses;
};

/* The scan keeps this current. An analysis holds on to it from `create` to `destroy`. */
struct scan_context {
    const struct analysis_settings *settings;
    const struct team *team;
    const struct run *run;
    struct ledger *ledger;
    struct lookup_statistics *front_cache;

    uint32_t process;
    uint32_t thread;
    const struct code *code; /* of the process */
};

/* Addresses of different processes are different places, unless the user merges them. */
static inline uint64_t address_space(const struct scan_context *context)
{
    return context->settings->merge_processes ? 0 : context->process;
}

/* A rank's slice is a run of threads, ordered by process. The hooks are listed in the order of
 * their calls; all but `create`, `feed`, `publish` and `destroy` may be NULL. */
struct analysis {
    const char *name;
    bool is_default;

    /* Adds its metrics and formulas. */
    void (*declare)(struct ledger *ledger, const struct analysis_settings *settings);
    void *(*create)(const struct scan_context *context);
    void (*begin_process)(void *state);
    void (*feed)(void *state, const struct batch *batch);
    void (*end_thread)(void *state, const struct block_count *counts, size_t blocks);

    /* Collective. */
    void (*publish)(void *state, struct results *results);
    void (*destroy)(void *state);
};

extern const struct analysis histogram_analysis;
extern const struct analysis regions_analysis;

enum { ANALYSIS_COUNT = 2 };

/* In the order in which they see each batch. */
extern const struct analysis *const analyses[ANALYSIS_COUNT];

#endif
