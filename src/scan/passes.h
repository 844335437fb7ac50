/* Feeds a rank's slice to analyses. */
#pragma once

#include "calls/call_follower.h"
#include "decode/block_tally.h"
#include "decode/chunk_reader.h"
#include "scan/module_symbols.h"
#include "scan/selection.h"
#include "scan/unit_analysis.h"
#include "team/timings.h"

struct active_unit_analysis {
    const struct unit_analysis *type;
    void *state;
};

struct active_analysis {
    const char *name;
    const struct analysis *type;
    void *state;
};

struct scan {
    const struct scan_plan *plan;
    struct timings *timings;
    struct slice slice;
    struct ledger ledger;
    struct chunk_reader reader;
    struct module_symbols symbols;
    struct thread_span *spans; /* by thread; NULL if threads are taken whole */
    struct call_follower follower;
    struct block_tally tally;
    bool checks_order; /* of every chunk, even if no analysis needs it */
    struct event_source events;
    struct counter_maps counter_maps;
    struct scan_context context;
    struct active_analysis analyses[MOST_FEATURES];
    size_t analysis_count;
    ARRAY(struct active_unit_analysis) unit_analyses;
};

/* All are collective. */

/* Gives analyses the state at which their slice starts, from the ends of the slices before. */
bool pass_look_back(struct scan *scan, struct error *error);

/* The main pass, for all analyses and the ledger. */
bool pass_scan(struct scan *scan, struct error *error);

bool pass_revisit(struct scan *scan, const struct active_analysis *analysis,
                  const struct revisit *revisit, struct error *error);
