/* The table "sharing_threads": what each contending thread does in each top shared line.
 * The first that is falsely shared is also a finding. */
#pragma once

#include "driver/result.h"

void result_add_sharers(struct result *result);
