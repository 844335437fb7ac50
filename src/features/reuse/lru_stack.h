/* An unbounded LRU stack that gives exact reuse distances.
 *
 * The most recent lines sit in a short array. The others have a time, and a bit at that time in a
 * bitmap; a line's distance is the number of later bits, which a tree of counts gives in a few
 * loads. Times are renumbered when they run out, so memory follows the number of distinct lines. */
#pragma once

#include "base/array.h"
#include "base/number.h"
#include "base/pair_map.h"

enum { RECENT_LINES = 16, MOST_TREE_LEVELS = 8 };

#define FIRST_TOUCH NO_VALUE

/* A zeroed stack is empty. */
struct lru_stack {
    uint64_t recent[RECENT_LINES]; /* most recent first */
    size_t recent_count;
    struct pair_map times; /* by line: time + 1, or NO_VALUE while it is recent */
    uint64_t now;
    uint64_t time_limit;
    uint64_t *bits;
    uint32_t *levels[MOST_TREE_LEVELS];
    size_t level_count;
};

void lru_stack_free(struct lru_stack *stack);

/* Finishes lru_stack_touch for a line that was not recent. */
uint64_t lru_stack_touch_older(struct lru_stack *stack, uint64_t line, uint64_t displaced);

/* The number of distinct other lines since the line's last use, or FIRST_TOUCH. */
static inline uint64_t lru_stack_touch(struct lru_stack *stack, uint64_t line)
{
    uint64_t carried = line;
    for (size_t depth = 0, count = stack->recent_count; depth < count; depth++) {
        uint64_t displaced = stack->recent[depth];
        stack->recent[depth] = carried;
        if (displaced == line)
            return depth;
        carried = displaced;
    }
    return lru_stack_touch_older(stack, line, carried);
}

static inline bool lru_stack_holds(const struct lru_stack *stack, uint64_t line)
{
    return pair_map_get(&stack->times, 0, line) != 0;
}

/* Appends all lines, least recent first. */
void lru_stack_export(const struct lru_stack *stack, struct u64_array *lines);

/* The stack that touching these distinct lines in order would give. */
struct lru_stack lru_stack_import(const uint64_t *lines, size_t count);
