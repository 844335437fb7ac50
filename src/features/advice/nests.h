/* Relates the levels of a walk to the loops of the source. */
#pragma once

#include "features/advice/evidence.h"

/* The loop around `loop` that takes `period` of an access's executions for an iteration; NULL if
 * its function has none. */
const struct loop_evidence *nest_find_loop(const struct evidence *evidence,
                                           const struct loop_evidence *loop,
                                           const struct access *access, double period);

/* Such as "the loop at line 12", for a sentence about `subject`. The caller frees. */
char *nest_loop_phrase(const struct evidence *evidence, const struct loop_evidence *loop,
                       const struct loop_evidence *subject);

static inline double access_executions(const struct access *access)
{
    const double *of = access->counts.of;
    return of[LOADS] > of[STORES] ? of[LOADS] : of[STORES];
}

static inline struct short_text count_text(double count)
{
    return format_count((uint64_t)(count + 0.5));
}

static inline struct short_text size_text(double bytes)
{
    return format_size((uint64_t)(bytes + 0.5));
}
