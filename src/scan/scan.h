/* The second stage. Each rank feeds its slice to the analyses, and the ranks then reduce what those
 * found into profile.h5. */
#pragma once

#include "ledger/ledger.h"
#include "scan/plan.h"
#include "team/timings.h"

/* Marks the threads that are left out, and refuses a plan that the catalog cannot serve. */
bool scan_prepare(const struct scan_plan *plan, struct catalog *catalog, struct error *error);

/* A ledger with the metrics that the scan will have. */
struct ledger scan_declare(const struct scan_plan *plan, const struct catalog *catalog);

/* Collective. */
bool scan_run(const struct scan_plan *plan, const struct catalog *catalog, const char *profile_path,
              struct timings *timings, struct error *error);

/* Collective. Reads and checks every table and chunk, and analyzes nothing. */
bool scan_verify(struct scan_plan plan, const struct catalog *catalog, struct error *error);
