/* Each function's lines and loops, with the arcs and blocks whose counts make up theirs. */
#pragma once

#include "features/gcov/files/flow.h"

/* A stretch of a layout's `terms`, which are indexes into a solution of the flow graph. */
struct term_range {
    uint32_t first;
    uint32_t count;
};

/* One function's part of a line. gcov's count of the line is the sum over the functions. */
struct line_layout {
    const char *file;
    uint32_t number;
    uint32_t loop;              /* the innermost that holds it, or NO_INDEX */
    struct term_range arrivals; /* add up to its count, apart from cycles */
    struct term_range inner;    /* the arcs within it, by source, if they may form a cycle */
    struct term_range branches; /* arcs */
    struct term_range calls;    /* blocks */
};

struct loop_layout {
    uint32_t parent; /* NO_INDEX at the top; parents come first */
    const char *file;
    uint32_t line;
    struct term_range entries;
    struct term_range iterations;
};

struct function_layout {
    bool is_reported;
    struct flow_plan plan;
    ARRAY(struct line_layout) lines;
    ARRAY(struct loop_layout) loops;
    struct u32_array terms;
};

/* One for each function of the notes. NULL if a flow graph cannot be solved. */
struct function_layout *layouts_make(const struct gcov_notes *notes);

/* Accepts NULL. */
void layouts_free(struct function_layout *layouts, const struct gcov_notes *notes);

/* Adds the function's loops. Returns each block's innermost, or NO_INDEX; the caller frees that. */
uint32_t *layout_add_loops(struct function_layout *layout, const struct gcov_function *function);

static inline uint64_t layout_sum(const struct function_layout *layout, struct term_range range,
                                  const uint64_t *counts)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < range.count; i++)
        sum += counts[layout->terms.items[range.first + i]];
    return flow_clamp(sum);
}

/* The terms that were added since there were `first`. */
static inline struct term_range layout_terms_since(const struct function_layout *layout,
                                                   size_t first)
{
    return (struct term_range){(uint32_t)first, (uint32_t)(layout->terms.count - first)};
}

/* How often control went round within the line. */
uint64_t layout_count_cycles(const struct function_layout *layout, const struct line_layout *line,
                             const struct gcov_function *function, const uint64_t *counts);
