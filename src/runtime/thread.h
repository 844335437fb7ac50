/* What the library keeps for each thread. */
#pragma once

#include "runtime/machine.h"
#include "runtime/process.h"

#include <signal.h>

/* Threads get this from their timers. Programs that need real-time signals take the lowest ones,
 * and debuggers and profilers the highest. */
enum { TICK_SIGNAL = 59 };

enum { SIZE_CLASSES = 3 };

/* A thread's stacks lie in one area, above a guard page. The first is for signal handlers. */
enum { SIGNAL_STACK_SIZE = 1 << 20, THREAD_AREA_SIZE = SIGNAL_STACK_SIZE + (64 << 10) };

/* Clocks and counts, as they stood at the latest sample. */
struct usage {
    uint64_t running_ns;
    uint64_t kernel_ns;
    uint64_t elapsed_ns;
    uint64_t page_faults;
};

struct thread {
    struct machine_state machine;
    struct lane_writer lane; /* closed unless the thread is recorded */
    char *area;
    uint64_t routine;   /* with which it started; 0 for the main thread */
    uint64_t stack_low; /* what lies between these two is sure to be its stack */
    uint64_t stack_high;
    unsigned destructor_rounds;
    int timer; /* plus 1 */
    struct usage sampled;
    uint32_t allowance[SIZE_CLASSES]; /* of allocations that may be tracked outside bursts */
    size_t least_tracked_size;        /* at most, so that smaller blocks need no other test */
    uint32_t small_blocks_shown;
    uint64_t showing_since;

    bool is_translated; /* right now: false in the dispatcher and in our signal handlers */
    bool is_in_burst;
    bool is_in_window; /* its runs are kept */
    bool goes_native;  /* at the end of this visit to the dispatcher, without leaving the burst */
    uint32_t windows;
    atomic_bool is_in_system_call;
    long latest_system_call;
    struct thread *next_in_burst;
    struct thread *previous_in_burst;

    bool blocks_tick; /* as far as the program can tell */
    bool has_handled_signal;
    const sigset_t *wait_mask; /* of a call such as sigsuspend that is under way, or NULL */
    stack_t replaced_stack;    /* the program's signal stack, while ours stands in for it */
};

/* Translated code finds it at a fixed distance from the thread pointer. */
extern _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));

/* NULL if there is no memory. */
void *thread_area_create(void);
void thread_area_destroy(void *area);

/* For native code that runs with all signals blocked, as the functions below must. */
bool thread_may_write(void);

struct usage thread_usage(void);

/* Adds a record of `head` and a snapshot with at most so many bytes of the stack. */
bool thread_add_snapshot(enum record_kind kind, const void *head, size_t head_size,
                         struct frame frame, size_t most_stack, uint64_t deadline);

/* The kernel's masks have one bit for each signal. */
static inline uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

static inline uint64_t kernel_mask(const sigset_t *set)
{
    return set->__val[0];
}

/* Returns the mask that it replaces. */
uint64_t thread_set_mask(uint64_t mask);

#define ALL_SIGNALS UINT64_MAX
