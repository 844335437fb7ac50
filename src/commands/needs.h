/* Refuses options that the inputs give nothing to act on. */
#ifndef HPCMEM_COMMANDS_NEEDS_H
#define HPCMEM_COMMANDS_NEEDS_H

#include "commands/request.h"

/* Each gives a bit for each `enum need` that is met. */
unsigned needs_met_by_run(const struct catalog *catalog);
unsigned needs_met_by_profile(const struct profile *profile);

bool needs_check(const struct job *job, unsigned met, struct error *error);

/* Whether each --weight names a gcov set of the run. */
bool needs_check_weights(const struct job *job, const struct catalog *catalog, struct error *error);

#endif
