/* Ranks that were asked for different things would wait for each other, or mix their counts. */
#pragma once

#include "team/team.h"

/* Collective, and the first exchange of a job. Whether all ranks have rank 0's version, arguments
 * and config files, and no earlier error. `argv` is main's. */
bool ranks_have_same_request(char *const *argv, uint64_t config_digest, const struct team *team,
                             struct error *error);
