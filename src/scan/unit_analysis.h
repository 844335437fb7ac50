/* The interface between the scan and the analysis of inputs that are no traces.
 * To add one, write it and list it in analysis.c. Each runs whenever the run has its units. */
#ifndef HPCMEM_SCAN_UNIT_ANALYSIS_H
#define HPCMEM_SCAN_UNIT_ANALYSIS_H

#include "scan/analysis.h"

/* One unit, read whole, and the tables of its part that its rows refer to. */
struct unit {
    const struct catalog_unit *entry;
    const void *rows;
    const char *names;
    size_t names_size;
    const struct place_row *places;
    size_t place_count;
};

/* NULL for an offset outside the names. */
static inline const char *unit_name(const struct unit *unit, uint64_t offset)
{
    return offset < unit->names_size ? unit->names + offset : NULL;
}

struct unit_analysis {
    unsigned kinds; /* a bit for each that it is fed */
    void (*declare)(struct ledger *ledger, const struct analysis_settings *settings);
    /* `context->process` and `context->thread` are those of the unit that is being fed. */
    void *(*create)(const struct scan_context *context);
    /* Every rank gets the units of no thread first, and then its own threads' in order.
     * False without an error means that the unit contradicts its part. */
    bool (*feed)(void *state, const struct unit *unit, struct error *error);
    /* Collective, before the ledger is published. May be NULL. */
    void (*publish)(void *state, struct publisher *publisher, struct error *error);
    void (*destroy)(void *state);
};

extern const struct unit_analysis costs_analysis;
extern const struct unit_analysis coverage_analysis;
extern const struct unit_analysis collector_analysis;

enum { UNIT_ANALYSIS_COUNT = 3 };
extern const struct unit_analysis *const unit_analyses[UNIT_ANALYSIS_COUNT];

#endif
