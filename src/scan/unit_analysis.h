/* The interface between the scan and a feature's analysis of inputs that are no traces. It runs
 * whenever the catalog has its units. */
#pragma once

#include "scan/analysis.h"

/* One unit, read whole, and the tables of its part that its rows refer to. */
struct unit {
    const struct catalog_unit *entry;
    const void *rows;
    const char *names;
    size_t names_size;
    const struct place_row *places;
    size_t place_count;
    const struct frame_row *frames;
    size_t frame_count;
};

/* NULL for an offset outside the names. */
static inline const char *unit_name(const struct unit *unit, uint64_t offset)
{
    return offset < unit->names_size ? unit->names + offset : NULL;
}

struct unit_analysis {
    unsigned kinds;     /* a bit for each that it is fed */
    bool keeps_threads; /* apart, however many there are */
    /* These two may be NULL. The first refuses settings that do not fit the catalog. */
    bool (*check)(const struct catalog *catalog, const void *settings, struct error *error);
    void (*declare)(struct ledger *ledger, const void *settings);
    /* `context->process` and `context->thread` are those of the unit that is being fed. */
    void *(*create)(const struct scan_context *context, const void *settings);
    /* Every rank gets the units of no thread first, and then its own threads' in order.
     * False without an error means that the unit contradicts its part. */
    bool (*feed)(void *state, const struct unit *unit, struct error *error);
    /* Collective, before the ledger is published. May be NULL. */
    bool (*publish)(void *state, struct publisher *publisher, struct error *error);
    void (*destroy)(void *state);
};
