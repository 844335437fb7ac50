/* The fleet view: the worst JVMs by MMU, pause and stall, against the median. */
#ifndef HPCMEM_FEATURES_JVM_WORST_H
#define HPCMEM_FEATURES_JVM_WORST_H

#include "driver/result.h"

void result_add_fleet(struct result *result);

#endif
