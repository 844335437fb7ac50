/* The sections of experiment.txt about calls. Without calling contexts, they print nothing. */
#pragma once

#include "driver/result.h"

#include <stdio.h>

void print_top_down(const struct result *result, uint64_t limit, FILE *stream);

/* For the `limit` functions with the highest inclusive cost. */
void print_callers(const struct result *result, uint64_t limit, FILE *stream);
