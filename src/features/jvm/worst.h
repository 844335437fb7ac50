/* The fleet view: the worst JVMs by MMU, pause and stall, against the median. */
#pragma once

#include "driver/result.h"

void result_add_fleet(struct result *result);
