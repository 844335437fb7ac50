/* Gives each block a copy for each calling context in which it runs. The copy's accounts name the
 * context, so analyses charge contexts without knowing of them. */
#pragma once

#include "calls/call_stack.h"
#include "decode/batch.h"

/* A piece of a function, by ELF addresses. */
struct function_range {
    uint64_t start;
    uint64_t end;
    uint64_t entry;
    bool is_stub;
    uint8_t cuts; /* a bit for each enum cut whose option names it */
};

/* Sorted. */
struct function_ranges {
    ARRAY_FIELDS(struct function_range);
};

/* `functions` is by module, or NULL. Returns NULL if none holds the location. */
const struct function_range *function_range_at(const struct function_ranges *functions,
                                               struct location location);

struct latest_copy {
    uint32_t context;
    uint32_t copy; /* 0 if there is none */
};

struct context_code {
    struct code *code;
    struct ledger *ledger;
    struct waypoint *waypoints; /* by original block */
    struct latest_copy *latest; /* likewise */
    struct pair_map copies;     /* by context and block */
};

/* For code that has no copies yet. With `is_balanced`, functions are known by their first labels.
 */
struct context_code context_code_create(struct code *code, struct ledger *ledger,
                                        const struct function_ranges *functions, bool is_balanced);
void context_code_free(struct context_code *copier);

/* Follows some executions with the stack, and writes their laps to `out` with each block replaced
 * by its copy, which is added if it is new. Returns the end of those laps. */
struct lap *context_code_rewrite(struct context_code *copier, struct call_stack *stack,
                                 struct lap_cursor *laps, size_t executions, struct lap *out);
