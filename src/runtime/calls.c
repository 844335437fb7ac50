/* The hooks at the start and the end of each function. The call stack is kept outside the
 * recording window too, so that a window begins in its true calling context. */
#include "runtime/thread.h"

#include <setjmp.h>

void thread_show_frames(struct thread *self)
{
    for (; self->shown > self->kept; self->shown--)
        thread_put(self, event_make(EVENT_RETURN, 0, self->frames[self->shown - 1].callee_pc, 0));
    for (; self->shown < self->depth; self->shown++) {
        const struct frame *frame = &self->frames[self->shown];
        thread_put(self, event_make(EVENT_CALL, 0, frame->caller_pc, frame->callee_pc));
    }
    self->kept = self->shown;
}

static void set_depth(struct thread *self, uint32_t depth)
{
    self->depth = depth;
    self->has_jumped = false;
    self->frame_stack = depth ? self->frames[depth - 1].stack : UINT64_MAX;
    if (self->kept > depth)
        self->kept = depth;
    if (self->is_on)
        thread_show_frames(self);
}

/* Signal handlers and coroutines can run on stacks of their own, which tell nothing about ours. */
static bool is_own_stack(const struct thread *self, uint64_t stack)
{
    return self->stack_bottom <= stack && stack < self->stack_top;
}

void thread_unwind(struct thread *self, uint64_t stack)
{
    uint32_t depth = self->depth;
    while (depth > 0 && self->frames[depth - 1].stack < stack)
        depth--;
    if (depth < self->depth && is_own_stack(self, stack)) {
        self->excess_depth = 0;
        set_depth(self, depth);
    }
}

/* A new frame can reach lower than those that a longjmp skipped, so its address does not give them
 * away. Its caller does: that is the function which starts last before the return address. */
static void unwind_to_caller(struct thread *self, uint64_t caller_pc)
{
    uint32_t depth = self->depth;
    uint64_t nearest = 0;
    for (uint32_t i = 0; i < self->depth; i++)
        if (nearest <= self->frames[i].callee_pc && self->frames[i].callee_pc < caller_pc) {
            nearest = self->frames[i].callee_pc;
            depth = i + 1;
        }
    set_depth(self, depth);
}

static void push(struct thread *self, struct frame frame)
{
    if (self->has_jumped)
        unwind_to_caller(self, frame.caller_pc);
    if (frame.stack >= self->frame_stack)
        thread_unwind(self, frame.stack + 1);
    if (frame.stack < self->stack_lowest && is_own_stack(self, frame.stack)) {
        self->stack_lowest = frame.stack;
        thread_put(self, event_make(EVENT_STACK, 0, 0, frame.stack));
    }
    /* --start-at and --stop-at cut all threads at such a moment. */
    if (process_enters_first(frame.callee_pc)) {
        process_list_modules();
        thread_advance_epoch(self);
    }
    if (self->depth == MOST_FRAMES) {
        self->excess_depth++;
        return;
    }
    self->frames[self->depth] = frame;
    set_depth(self, self->depth + 1);
}

static void pop(struct thread *self, uint64_t pc, uint64_t stack)
{
    uint32_t before = self->depth;
    thread_unwind(self, stack);
    /* A function may jump to the hook instead of calling it: then its frame is gone already. */
    if (self->depth < before && self->frames[self->depth].caller_pc == pc)
        return;
    if (self->excess_depth > 0)
        self->excess_depth--;
    else if (self->depth > 0)
        set_depth(self, self->depth - 1);
}

void enter_function(void *caller) EXPORTED_AS("__tsan_func_entry");
void enter_function(void *caller)
{
    struct thread *self = thread_acquire();
    if (!self)
        return;
    thread_keep_up(self);
    if (!self->is_finished)
        push(self, (struct frame){(uint64_t)(uintptr_t)caller, CALLER_PC, CALLER_STACK});
    thread_release(self);
}

void leave_function(void) EXPORTED_AS("__tsan_func_exit");
void leave_function(void)
{
    struct thread *self = thread_acquire();
    if (!self)
        return;
    if (!self->is_finished)
        pop(self, CALLER_PC, CALLER_STACK);
    thread_release(self);
}

/* In the GNU C library, these are all one function. */
#define DEFINE_JUMP(name) \
    void wrap_##name(sigjmp_buf target, int value) EXPORTED_AS("__wrap_" #name); \
    void wrap_##name(sigjmp_buf target, int value) \
    { \
        this_thread.has_jumped = true; \
        siglongjmp(target, value); \
    }

DEFINE_JUMP(longjmp)
DEFINE_JUMP(siglongjmp)
DEFINE_JUMP(_longjmp)
DEFINE_JUMP(__longjmp_chk)
