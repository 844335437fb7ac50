/* Follows one thread's calls and returns, from block to block. */
#pragma once

#include "base/buffer.h"
#include "ledger/context_tree.h"

/* What the stack needs to know of a block. A zeroed one stands before a thread's first. */
struct waypoint {
    uint64_t start;           /* in the run */
    uint64_t end;             /* likewise; a call returns there */
    struct location function; /* its entry; address 0 for a module's unknown code */
    struct location last;     /* instruction */
    uint8_t branch;           /* enum branch_kind, of the last instruction */
    bool is_entry;
    bool is_stub;
    bool is_real;
    bool is_open_call; /* a label that stands for a call from before its window */
};

enum activation_kind { ACTIVATION_CALL, ACTIVATION_TAIL_CALL, ACTIVATION_SIGNAL };

struct call_frame {
    enum activation_kind kind;
    uint32_t context;
    struct waypoint from;
    struct location callee;
};

struct call_stack {
    struct context_tree *tree;
    const bool *is_library; /* by module */
    bool is_balanced;       /* each call has its return, and nothing else changes the function */
    bool counts_calls;
    struct waypoint previous;
    ARRAY(struct call_frame) frames;
};

static inline bool waypoint_calls(const struct waypoint *point)
{
    return point->branch == BRANCH_CALL || point->branch == BRANCH_INDIRECT_CALL;
}

/* If not, call_stack_enter would only note the block. */
static inline bool step_matters(const struct waypoint *from, const struct waypoint *to,
                                bool is_balanced)
{
    return waypoint_calls(from) || from->branch == BRANCH_RETURN ||
           (!is_balanced && !location_equal(from->function, to->function));
}

/* A call of the next instruction only fetches its address. */
static inline bool step_is_call(const struct waypoint *from, const struct waypoint *to,
                                bool is_balanced)
{
    return waypoint_calls(from) && (is_balanced || from->end != to->start);
}

/* Into the middle of a known function, as after a longjmp or an exception. */
static inline bool step_may_unwind(const struct waypoint *from, const struct waypoint *to)
{
    return (from->branch == BRANCH_RETURN || from->branch == BRANCH_INDIRECT_JUMP) &&
           !to->is_entry && to->function.address != 0;
}

static inline uint32_t call_stack_context(const struct call_stack *stack)
{
    return stack->frames.count ? ARRAY_LAST(&stack->frames)->context : 0;
}

void call_stack_enter(struct call_stack *stack, const struct waypoint *block);

/* Acts on an interruption, the return from one, and the gap before a window. */
void call_stack_mark(struct call_stack *stack, enum mark_kind kind);

void call_stack_clear(struct call_stack *stack);
void call_stack_pack(const struct call_stack *stack, struct buffer *buffer);

/* Replaces the stack with a packed one, which may come from another rank. */
void call_stack_unpack(struct call_stack *stack, const struct buffer *buffer);
