/* The third stage correlates a profile with the program's structure, into a result.
 *
 * driver_open lists what must be asked of each module. The caller gets the answers, from any rank,
 * and calls driver_finish. */
#pragma once

#include "driver/result.h"
#include "team/team.h"

/* `title` may be NULL. The result needs result_free even after a failure. */
bool driver_open(struct result *result, struct profile *profile, const struct features *features,
                 const char *title, struct path_rules *rules, struct error *error);

/* Without calling contexts, the view stays empty unless it is wanted. */
bool driver_finish(struct result *result, struct metric_request request, bool wants_view,
                   struct error *error);

/* Collective. `result` and `structures` count on rank 0 only. */
bool correlate(struct result *result, const struct module_structures *structures,
               struct path_rules *rules, bool opens_binaries, const struct team *team,
               struct error *error);
