/* What the statements on a line call their data. A name has no subscripts: the array that
 * `grid[i].u = malloc(n)` allocates is "grid.u". */
#pragma once

#include "source/tokens.h"

/* A line of a function. */
struct source_line {
    const struct tokens *tokens;
    uint32_t line;
    uint32_t function_line;
};

/* One allocation on a line, and how its memory leaves the function. */
struct allocated {
    char *name;         /* empty if it has none */
    size_t base_length; /* of the name's first word, which the next two are about */
    bool is_returned;
    uint32_t parameter; /* its position among the function's, or NO_INDEX */
};

struct allocated_list {
    ARRAY_FIELDS(struct allocated);
};

/* The function that a line calls to get memory. */
struct callee {
    const char *name;   /* empty for an allocator */
    uint32_t parameter; /* through which it gives the memory, or NO_INDEX */
};

/* In the order of the text. */
struct allocated_list variables_allocated(struct source_line at, struct callee callee);
void allocated_list_free(struct allocated_list *list);

/* The distinct arrays that the line's statement assigns to, or else those that it reads. */
struct text_list variables_subscripted(struct source_line at, bool are_assigned);
