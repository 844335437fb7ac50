/* Sets each rank's memory budget. `given` is the value of --memory, or 0. */
#pragma once

#include "team/team.h"

/* Collective. Without a given budget, a rank gets an equal share of what its node has. */
bool memory_budget_begin(uint64_t given, const struct team *team, struct error *error);

/* For the driver: the ranks' needs are now unequal, so each may take what the node has. */
void memory_budget_end_sharing(uint64_t given);
