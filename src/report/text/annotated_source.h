/* Source files with each line's cost beside it. */
#pragma once

#include "driver/result.h"

#include <stdio.h>

/* Shows those of the metrics that are additive. A line's cost is that of all its instances. */
void print_annotated_sources(const struct result *result, const struct u32_array *metrics,
                             FILE *stream);
