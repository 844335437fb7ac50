/* Answers the driver's questions about modules, with the binaries shared out among the ranks. */
#pragma once

#include "driver/result.h"
#include "team/team.h"

/* Collective. `result` and `structures` count on rank 0 only. */
void correlate(struct result *result, const struct module_structures *structures,
               struct path_rules *rules, bool opens_binaries, const struct team *team);
