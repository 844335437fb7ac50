/* The table "accesses": what each line of a hot loop does with each variable. */
#pragma once

#include "features/advice/evidence.h"

struct table accesses_tabulate(const struct evidence *evidence);
