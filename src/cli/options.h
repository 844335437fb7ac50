/* The options that belong to no feature. */
#pragma once

#include "descriptor/option.h"

/* Their fields are in a struct request. */
extern const struct option_spec core_options[];
