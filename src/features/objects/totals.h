/* Sums the cost of each data object, also by loop. */
#pragma once

#include "driver/result.h"

/* Adds the tables "objects", "object_loops" and "object_uses". */
void result_add_objects(struct result *result);
