/* Adds up the counters of one object file, each kind by its own rule, in any order. */
#pragma once

#include "base/ratio.h"
#include "features/gcov/files/counters.h"

enum merge_outcome { MERGED, MERGE_OTHER_LAYOUT, MERGE_OVERFLOW };

/* `sum` may be empty. Counts of `added` are multiplied by the weight; bit sets are not. */
enum merge_outcome gcov_merge(struct gcov_counters *sum, const struct gcov_counters *added,
                              uint64_t weight);

/* Rounds each count to the nearest. False if one overflows. */
bool gcov_scale(struct gcov_counters *counters, struct ratio factor);

void gcov_counters_pack(const struct gcov_counters *counters, struct buffer *buffer);
struct gcov_counters gcov_counters_unpack(struct unpacker *unpacker);
