#include "calls/call_stack.h"

#include <string.h>

/* Calls inside libraries would multiply the contexts, and tell the user nothing. But a library that
 * the application called may pass the call on to another, as the loader does. */
static bool opens_context(const struct call_stack *stack, enum activation_kind kind,
                          uint32_t caller, uint32_t callee)
{
    if (kind == ACTIVATION_SIGNAL)
        return false;
    if (!stack->is_library[caller] || !stack->is_library[callee])
        return true;
    return kind == ACTIVATION_TAIL_CALL && caller != callee && stack->frames.count > 0 &&
           !stack->is_library[ARRAY_LAST(&stack->frames)->from.last.module];
}

static void push(struct call_stack *stack, enum activation_kind kind, struct waypoint from,
                 struct location callee)
{
    uint32_t context = call_stack_context(stack);
    if (opens_context(stack, kind, from.last.module, callee.module)) {
        struct traced_call *call = context_tree_follow(stack->tree, context, from.last, callee);
        call->count += stack->counts_calls && !from.is_open_call;
        context = call->context;
    }
    ARRAY_PUSH(&stack->frames, ((struct call_frame){kind, context, from, callee}));
}

static bool return_to_address(struct call_stack *stack, uint64_t address)
{
    for (size_t i = stack->frames.count; i-- > 0;)
        if (stack->frames.items[i].kind == ACTIVATION_CALL &&
            stack->frames.items[i].from.end == address) {
            stack->frames.count = i;
            return true;
        }
    return false;
}

/* Goes back to the latest activation of a function; if asked, only across tail calls. */
static bool return_to_function(struct call_stack *stack, struct location function, bool only_tails)
{
    for (size_t i = stack->frames.count; i-- > 0;) {
        const struct call_frame *frame = &stack->frames.items[i];
        if (only_tails && frame->kind != ACTIVATION_TAIL_CALL)
            break;
        if (frame->kind == ACTIVATION_SIGNAL || !location_equal(frame->from.function, function))
            continue;
        /* A handler's own frame lies on the frame of its signal. */
        bool leaves_handler = i > 0 && frame[-1].kind == ACTIVATION_SIGNAL && frame->from.end == 0;
        stack->frames.count = i - leaves_handler;
        return true;
    }
    return false;
}

/* Its index plus 1, or 0. */
static size_t latest_signal(const struct call_stack *stack)
{
    size_t count = stack->frames.count;
    while (count > 0 && stack->frames.items[count - 1].kind != ACTIVATION_SIGNAL)
        count--;
    return count;
}

static void jump(struct call_stack *stack, const struct waypoint *to)
{
    const struct waypoint *from = &stack->previous;
    if (from->is_stub && stack->frames.count > 0) {
        /* The call was meant for what the stub leads to. */
        struct call_frame frame = stack->frames.items[--stack->frames.count];
        if (frame.kind != ACTIVATION_TAIL_CALL || !return_to_function(stack, to->function, true))
            push(stack, frame.kind, frame.from, to->function);
    } else if (!return_to_function(stack, to->function, !step_may_unwind(from, to))) {
        push(stack, ACTIVATION_TAIL_CALL, *from, to->function);
    }
}

static void leave(struct call_stack *stack, const struct waypoint *to)
{
    if (stack->is_balanced) {
        stack->frames.count -= stack->frames.count > 0;
        return;
    }
    if (return_to_address(stack, to->start) ||
        (step_may_unwind(&stack->previous, to) && return_to_function(stack, to->function, false)))
        return;
    /* A retpoline returns to a function's entry, and a handler to the kernel's trampoline. Any
     * other return leads to a caller from before the trace began. */
    if (to->is_entry || latest_signal(stack) > 0)
        jump(stack, to);
    else
        stack->frames.count = 0;
}

void call_stack_enter(struct call_stack *stack, const struct waypoint *block)
{
    const struct waypoint *from = &stack->previous;
    if (step_is_call(from, block, stack->is_balanced))
        push(stack, ACTIVATION_CALL, *from, block->function);
    else if (from->branch == BRANCH_RETURN)
        leave(stack, block);
    else if (from->is_real && !stack->is_balanced &&
             !location_equal(from->function, block->function))
        jump(stack, block);
    stack->previous = *block;
}

void call_stack_mark(struct call_stack *stack, enum mark_kind kind)
{
    size_t signal = kind == MARK_RESUME ? latest_signal(stack) : 0;
    if (kind == MARK_INTERRUPT && stack->previous.is_real) {
        /* The handler counts as called from the interrupted place, to which no address returns. */
        push(stack, ACTIVATION_SIGNAL, stack->previous, stack->previous.function);
        stack->previous.branch = BRANCH_CALL;
        stack->previous.end = 0;
    } else if (signal > 0) {
        stack->previous = stack->frames.items[signal - 1].from;
        stack->frames.count = signal - 1;
    } else {
        call_stack_clear(stack);
    }
}

void call_stack_clear(struct call_stack *stack)
{
    stack->frames.count = 0;
    stack->previous = (struct waypoint){0};
}

void call_stack_pack(const struct call_stack *stack, struct buffer *buffer)
{
    pack_bytes(buffer, &stack->previous, sizeof stack->previous);
    PACK_ARRAY(buffer, &stack->frames);
}

void call_stack_unpack(struct call_stack *stack, const struct buffer *buffer)
{
    struct unpacker unpacker = {.buffer = buffer};
    size_t size;
    memcpy(&stack->previous, unpack_bytes(&unpacker, &size), sizeof stack->previous);
    const struct call_frame *frames = unpack_bytes(&unpacker, &size);
    stack->frames.count = 0;
    for (size_t i = 0; i < size / sizeof *frames; i++)
        push(stack, frames[i].kind, frames[i].from, frames[i].callee);
}
