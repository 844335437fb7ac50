/* TERM, INT and USR1 during a long phase, which can then end in good order. */
#pragma once

#include "base/error.h"

/* Outside this span, the signals end the process as usual. */
void interruption_watch(void);
void interruption_unwatch(void);

bool interruption_came(void);

/* Whether there is no more time to finish the work at hand. USR1 is a warning, and leaves some
 * seconds. After TERM, mpirun waits for only one. */
bool interruption_is_urgent(void);

/* Fails if a signal came. */
bool interruption_report(const char *phase, const char *remedy, struct error *error);
