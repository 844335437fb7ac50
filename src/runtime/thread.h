/* One thread's side of the channel: its lane, its recording window and its call stack. */
#pragma once

#include "runtime/process.h"

/* The stack pointer of the code that called the current function. */
#define CALLER_STACK ((uint64_t)(uintptr_t)__builtin_dwarf_cfa())

struct frame {
    uint64_t caller_pc;
    uint64_t callee_pc;
    uint64_t stack;
};

struct thread {
    bool is_busy; /* in this library, which a signal handler must then not enter again */
    bool is_on;
    uint64_t quota; /* accesses until `is_on` must be decided again */
    uint64_t epoch;
    uint64_t frame_stack; /* a higher stack pointer means that the innermost frame was left */

    struct lane *lane;
    struct event *events;
    uint32_t written;
    uint32_t size;
    uint32_t limit; /* of `written`, before the recorder must be told or waited for */
    bool is_finished;

    bool is_counting;
    uint64_t quota_end; /* accesses counted, once the quota is used up */
    uint64_t time;      /* the latest that was written */

    struct frame *frames;
    uint32_t depth;
    bool has_jumped;       /* by longjmp, to a frame that is not known yet */
    uint32_t excess_depth; /* frames that did not fit */
    uint32_t shown;        /* frames that are open in the trace */
    uint32_t kept;         /* of those, the ones that are still live */
    uint64_t stack_bottom;
    uint64_t stack_top;
    uint64_t stack_lowest;
};

extern _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));

/* Returns NULL if nothing may be recorded now. Otherwise thread_release must follow. */
static inline struct thread *thread_acquire(void)
{
    struct thread *self = &this_thread;
    if (!channel || self->is_busy)
        return NULL;
    self->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return self;
}

static inline void thread_release(struct thread *self)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->is_busy = false;
}

/* Returns false once the thread can write no more. */
bool thread_make_room(struct thread *self);

/* For a lane that has room. */
static inline void thread_write(struct thread *self, struct event event)
{
    uint32_t written = self->written++;
    self->events[written & (self->size - 1)] = event;
    atomic_store_explicit(&self->lane->written, written + 1, memory_order_release);
}

static inline void thread_put(struct thread *self, struct event event)
{
    if (self->written != self->limit || thread_make_room(self))
        thread_write(self, event);
}

static inline bool thread_is_current(const struct thread *self)
{
    return self->epoch == atomic_load_explicit(&process_epoch, memory_order_relaxed);
}

/* Catches up with the process, and decides whether the next accesses are recorded. */
void thread_renew(struct thread *self);

static inline void thread_keep_up(struct thread *self)
{
    if (self->quota == 0 || !thread_is_current(self))
        thread_renew(self);
}

/* What this thread writes next precedes all that other threads do from now on. */
void thread_advance_epoch(struct thread *self);

/* Drops the frames that a longjmp skipped. */
void thread_unwind(struct thread *self, uint64_t stack);

/* Writes the calls and returns that make the trace's stack equal the real one. */
void thread_show_frames(struct thread *self);

/* The general way, for all that record_access does not do itself. */
void thread_record(struct event event, uint64_t stack);

/* The usual case calls nothing, so that the hooks need not save registers. */
static inline void record_access(enum event_kind kind, uint64_t size, const volatile void *address,
                                 uint64_t pc, uint64_t stack)
{
    struct event event = event_make(kind, size, pc, (uint64_t)(uintptr_t)address);
    struct thread *self = thread_acquire();
    if (self && self->quota > 0 && thread_is_current(self) &&
        (!self->is_on || (stack <= self->frame_stack && self->written != self->limit))) {
        self->quota--;
        if (self->is_on)
            thread_write(self, event);
        thread_release(self);
    } else if (channel) {
        if (self)
            thread_release(self);
        thread_record(event, stack);
    }
}

/* For use directly in the function that the program calls. */
#define RECORD_ACCESS(kind, size, address) \
    record_access(kind, size, address, CALLER_PC, CALLER_STACK)

enum { MOST_FRAMES = 1 << 20 };
