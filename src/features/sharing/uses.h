/* One thread's use of one line, and what the uses of a line come to. */
#pragma once

#include "features/sharing/tables.h"

enum { LARGEST_LINE = 4096 };

/* A row. The masks follow, word by word. */
enum {
    USE_PROCESS,
    USE_ADDRESS,
    USE_FIRST_TIME,
    USE_THREAD,
    USE_LAST_TIME,
    USE_READS,
    USE_WRITES,
    USE_HOT, /* of those two, the ones that go to one place many times in a row */
    USE_MASKS
};

/* The bytes of all its accesses, and those of the hot ones. */
enum { MASK_TOUCHED, MASK_WRITTEN, MASK_HOT_TOUCHED, MASK_HOT_WRITTEN, MASK_COUNT };

static inline uint64_t use_accesses(const uint64_t *use)
{
    return use[USE_READS] + use[USE_WRITES];
}

/* Takes the uses of one line by their first times, and fills in the counts and the kind of a row of
 * "sharing". Its contention stays 0 unless two threads use the line in the same period. */
void judge_line(const struct table *uses, size_t first, size_t end, uint64_t line[SHARING_WIDTH]);
