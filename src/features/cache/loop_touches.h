/* The touches of D1 that a loop needs. They repeat, shifted, after a few iterations.
 *
 * A site stays in a line for several iterations. Only its first touch there can miss, and only its
 * last decides how recent the line ends up. Those between can be left out, as long as the line
 * cannot be evicted meanwhile: that is, if the loop brings no set more lines than it has ways. */
#pragma once

#include "decode/batch.h"
#include "features/cache/first_level.h"
#include "features/cache/plans.h"

/* In the origin of a touch whose access lies in two lines: which of them it is. */
enum { FIRST_LINE = 1 << 29, SECOND_LINE = 1 << 30, ACCESS_MASK = FIRST_LINE - 1 };

struct loop_touch {
    uint64_t address;
    uint64_t advance; /* in each period */
    struct touch_origin origin;
};

/* Those of one period, from the loop's second iteration on. */
struct loop_touches {
    uint32_t period; /* in iterations */
    size_t count;
    struct loop_touch items[2 * TOUCH_GROUP];
};

/* `plans` are those of the loop's sites. False if the loop is better taken access by access. The
 * first and the last iteration always have to be. */
bool loop_touches_list(struct loop_touches *touches, const struct lru_cache *cache,
                       const struct batch *batch, const struct loop *loop,
                       const struct site_plan *plans);
