/* What a stretch of a thread does to a call stack that is not known yet. A call that returns within
 * the stretch leaves no trace here, so the log stays short, and replaying it is quick. */
#pragma once

#include "calls/call_stack.h"

struct logged_step {
    enum { STEP_NOTE, STEP_ENTER, STEP_MARK } action;
    uint32_t operand; /* a block, or the kind of a mark */
};

struct open_call {
    uint64_t return_address;
    size_t steps_before;
};

/* Start with the first three members set. */
struct call_log {
    const struct waypoint *waypoints; /* by block */
    bool is_balanced;
    uint32_t previous; /* NO_INDEX while only the stack knows the block before */
    ARRAY(struct logged_step) steps;
    ARRAY(struct open_call) calls;
};

/* For a block that runs `count` times in a row. */
void call_log_block(struct call_log *log, uint32_t block, uint32_t count);
void call_log_mark(struct call_log *log, enum mark_kind kind);

/* Leaves the stack as it would be after all the blocks and marks. */
void call_log_replay(const struct call_log *log, struct call_stack *stack);

void call_log_free(struct call_log *log);
