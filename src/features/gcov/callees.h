/* Tells which profiled functions a source line calls. gcov's notes do not say, so the line's own
 * text must: a callee is known if exactly one function has the name that stands there. */
#pragma once

#include "driver/result.h"

struct callee_finder {
    const struct result *result;
    struct table functions;  /* the table of that name */
    struct pair_map by_name; /* (hash of the bare name, repeat) to a row + 1 */
    struct pair_map by_symbol;
    uint64_t loaded_file; /* a text, or NO_VALUE */
    struct text_list lines;
};

struct callee_finder callee_finder_create(const struct result *result);
void callee_finder_free(struct callee_finder *finder);

/* The rows of "functions" that the line of a row of "call_sites" names, in order. The caller frees.
 */
struct u32_array callees_on_line(struct callee_finder *finder, const uint64_t *call);

/* The row of "functions" with this symbol, or NO_INDEX. */
uint32_t callee_with_symbol(const struct callee_finder *finder, uint64_t symbol);
