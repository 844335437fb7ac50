/* Why a change between two results may not be the program's doing. */
#pragma once

#include "diff/comparison.h"

/* A sentence for each. What a result has no table for is not judged, and neither are the `harmless`
 * settings. */
struct text_list obstacles_find(const struct result_file results[SIDES],
                                const struct text_list *harmless);
