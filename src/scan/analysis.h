/* The interface between the scan and a feature's analysis of traces. It sees batches and a team,
 * and knows neither MPI nor HDF5. */
#pragma once

#include "calls/context_code.h"
#include "counters/counter_map.h"
#include "decode/batch.h"
#include "decode/heap_history.h"
#include "descriptor/feature.h"
#include "scan/settings.h"

/* A global variable's ELF addresses; the end is exclusive. */
struct variable {
    uint64_t start;
    uint64_t end;
};

struct variables {
    ARRAY_FIELDS(struct variable);
};

/* The scan keeps this current. An analysis holds on to it from `create` to `destroy`. */
struct scan_context {
    const struct scan_settings *settings;
    const struct features *features;
    const struct team *team;
    const struct catalog *catalog;
    struct ledger *ledger;
    struct counter_maps *counter_maps; /* which the scan keeps within the memory budget */
    const struct variables *variables; /* by module, sorted; only for `needs_objects` */

    const struct function_ranges *functions; /* by module, or NULL */
    const bool *is_library;                  /* by module */

    /* A slice can begin and end inside a thread. These ranks have the rest, or are NO_INDEX. */
    uint32_t previous_rank;
    uint32_t next_rank;
    uint32_t first_thread;
    uint32_t last_thread;

    uint32_t process;
    uint32_t thread;
    const struct code *code;           /* of the process; copies by context join it at any batch */
    const struct event_source *events; /* clocks and allocations, during a pass */
};

/* Addresses of different processes are different places, unless the user merges them. */
static inline uint64_t address_space(const struct scan_context *context)
{
    return context->settings->merge_processes ? 0 : context->process;
}

/* Whether the current thread began in an earlier slice. */
static inline bool thread_is_continued(const struct scan_context *context)
{
    return context->previous_rank != NO_INDEX && context->thread == context->first_thread;
}

/* Whether the whole slice lies inside one thread, which began in an earlier slice. */
static inline bool slice_only_continues(const struct scan_context *context)
{
    return context->previous_rank != NO_INDEX && context->first_thread == context->last_thread;
}

/* One pass over a slice, which is a run of threads ordered by process. Only `feed` is required. */
struct pass {
    void (*begin_process)(void *state);
    void (*begin_thread)(void *state);
    void (*feed)(void *state, struct batch *batch);
    void (*end_thread)(void *state, const struct block_count *counts, size_t blocks);
};

enum look_back { LOOK_BACK_DONE, LOOK_BACK_AT_BLOCKS, LOOK_BACK_AT_ACCESSES };

/* The hooks are in the order of their calls. Only `create` and `destroy` are required.
 */
/* Collective. Decides what the slice alone could not. Returns the next pass, or NULL. */
typedef const struct revisit *settlement(void *state);

/* A further pass over the slice, for one analysis. */
struct revisit {
    bool needs_order; /* and with it, the accounts of the calling contexts */
    bool (*takes)(const void *state, uint32_t process);
    struct pass pass;
    settlement *settle; /* may be NULL */
};

struct analysis {
    bool is_default;
    bool is_default_if_recorded; /* by hpcmem, with calls and allocations */
    bool needs_every_reference;  /* so a filtered trace will not do */
    bool needs_order;            /* of a batch's accesses */
    bool needs_objects;
    bool needs_machine; /* so without one it runs only if it is named, and then gets a plain one */
    const char *builds_on; /* the analyses that naming it brings along, separated by spaces */
    bool charges_objects;  /* it then gives each batch its `changes` */
    bool charges_contexts;
    bool takes_samples;        /* of data addresses, as well as traces */
    bool takes_paths;          /* with costs on them; it is a default wherever those are */
    const char *memory_remedy; /* if more ranks do not shrink its memory: what to tell the user */

    /* Whether it is a default for this run, though not for all. */
    bool (*is_default_for)(const struct catalog *catalog);
    /* With a remedy: roughly the bytes that it is about. Called within any allocation. */
    uint64_t (*memory_held)(const void *state);
    /* Fills in the settings that depend on the run. `given` alternates the names and values of the
     * options that the user gave. It may be called again, with another catalog. */
    void (*adapt)(void *settings, const struct catalog *catalog, const struct text_list *given,
                  bool needs_machine);
    /* Whether it has a machine after that. No slice then begins or ends inside a thread. */
    bool (*has_machine)(const void *settings);
    /* Why it cannot serve this run, or NULL. */
    const char *(*obstacle)(const struct catalog *catalog, const struct scan_settings *settings);
    /* Adds metrics that depend on the feature's settings or the catalog. */
    void (*declare)(struct ledger *ledger, const void *settings);
    void *(*create)(const struct scan_context *context, const void *settings);

    /* For state that the next slice needs from its start: sees this slice's last batches, latest
     * first, and says what it needs of the one before. The first call follows begin_process. */
    enum look_back (*look_back)(void *state, struct batch *batch);
    /* Collective. Hands that state on. */
    void (*warm_up)(void *state);

    struct pass scan;

    settlement *settle;

    /* Collective. */
    void (*publish)(void *state, struct publisher *publisher);
    void (*destroy)(void *state);
};
