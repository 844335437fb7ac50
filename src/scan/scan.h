/* Each rank feeds its slice to the analyses; the ranks then reduce the results into profile.h5. */
#ifndef HPCMEM_SCAN_SCAN_H
#define HPCMEM_SCAN_SCAN_H

#include "commands/request.h"
#include "team/timings.h"

/* For inputs that are all traces: checks the job's formulas against the metrics that its analyses
 * will give, before any work. */
bool scan_check_metrics(const struct job *job, struct error *error);

/* Collective. */
bool scan_run(struct catalog *catalog, struct job *job, const char *profile_path,
              const struct team *team, struct timings *timings, struct error *error);

/* Collective. Reads and checks every table and chunk, and analyzes nothing. */
bool scan_verify(const struct catalog *catalog, struct job *job, const struct team *team,
                 struct error *error);

#endif
