/* Looks for a run's binaries before a long scan, while there is still time to supply them. */
#pragma once

#include "commands/request.h"
#include "structure/module_structure.h"
#include "trace/catalog.h"

/* Collective. Warns of those that are missing or rebuilt. `structures` count on rank 0 only. */
void binaries_check(const struct catalog *catalog, const struct module_structures *structures,
                    struct request *request, const struct team *team);
