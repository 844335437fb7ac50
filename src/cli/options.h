/* The options that belong to no feature. */
#ifndef HPCMEM_CLI_OPTIONS_H
#define HPCMEM_CLI_OPTIONS_H

#include "descriptor/option.h"

/* Their fields are in a struct request. */
extern const struct option_spec core_options[];

#endif
