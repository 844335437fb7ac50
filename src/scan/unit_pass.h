/* Feeds a rank's share of the units to the unit analyses. A thread's units go to one rank. */
#pragma once

#include "scan/passes.h"

/* Collective. */
bool pass_units(struct scan *scan, struct error *error);
