/* An unbounded LRU stack that gives exact reuse distances, for a group of references at a time.
 *
 * A stay is a series of references to a line, each at most LONGEST_GAP after the one before.
 * Distances within a stay come from one word of bits. Only stays are given times, in the order of
 * their ends, and a line's next stay leaves a hole at its old time. The distance between two stays
 * is then the number of later times less the later holes, which a tree of counts gives in a few
 * loads. Times are renumbered when they run out, so memory follows the number of distinct lines. */
#pragma once

#include "base/array.h"
#include "features/reuse/line_times.h"

enum { LONGEST_GAP = 64, MOST_REFERENCES = 2560, MOST_TREE_LEVELS = 8 };

#define FIRST_TOUCH UINT32_MAX

/* The stack reads only the line. */
struct reference {
    uint64_t line;
    uint32_t account;
    uint16_t repeats;    /* how many it stands for */
    uint16_t site_place; /* in the nth reference of a block: which of them is its nth access */
};

/* A distance is the number of distinct other lines since a line's last use. */
struct distances {
    uint8_t near[MOST_REFERENCES]; /* by reference: below LONGEST_GAP, and 0 if it starts a stay */
    size_t stay_count;
    uint16_t starts[MOST_REFERENCES]; /* by stay: its first reference */
    uint32_t far[MOST_REFERENCES];    /* by stay: that one's distance, or FIRST_TOUCH */
};

/* A zeroed stack is empty. */
struct lru_stack {
    struct line_times times;
    uint64_t line_count;
    uint64_t now; /* the latest time; the first is 1 */
    uint64_t time_limit;
    uint64_t *holes; /* a bit for each time */
    void *node_memory;
    uint32_t *levels[MOST_TREE_LEVELS];
    size_t level_count;
};

void lru_stack_free(struct lru_stack *stack);

/* Takes up to MOST_REFERENCES references. No stay goes on into the next call. */
void lru_stack_touch(struct lru_stack *stack, const struct reference *references, size_t count,
                     struct distances *distances);

/* Appends all lines, least recent first. */
void lru_stack_export(struct lru_stack *stack, struct u64_array *lines);

/* The stack that touching these distinct lines in order would give. */
struct lru_stack lru_stack_import(const uint64_t *lines, size_t count);
