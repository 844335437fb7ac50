/* Gives the loops of the machine code the lines of the loops that the programmer wrote.
 *
 * DWARF knows no loops. The line of a loop's branch is often its statement's, but under OpenMP and
 * after some optimizations it is any line of the body, or that of an inner loop. */
#pragma once

#include "source/loop_statements.h"
#include "system/path_rules.h"

struct placed_loop {
    uint32_t parent; /* an earlier loop of the same function or inlined call, or NO_INDEX */
    const char *file;
    uint32_t function_line;
    uint32_t line;
    uint32_t end_line;  /* 0 unless the source tells */
    uint32_t statement; /* with an end line: the same in the loops that came from one statement */
};

/* The sources that were read so far. Start with the first member set. */
struct loop_sources {
    struct path_rules *rules;
    struct string_pool names;
    ARRAY(struct loop_source_file) files;
};

/* Corrects the lines of one function's loops, where its source is found. */
void loop_lines_fit(struct loop_sources *sources, struct placed_loop *loops, size_t count,
                    bool is_parallel_region);

void loop_sources_free(struct loop_sources *sources);
