/* The beginning and the end of a recorded process, and of each of its threads. */
#include "runtime/burst.h"
#include "runtime/code_cache.h"
#include "runtime/code_map.h"
#include "runtime/dispatcher.h"
#include "runtime/heap.h"
#include "runtime/originals.h"
#include "runtime/tick.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <threads.h>

/* The creator leaves this in the new thread's area. With malloc, the thread would get an arena. */
struct thread_start {
    void *(*routine)(void *);
    thrd_start_t iso_routine; /* instead, from thrd_create */
    void *argument;
    uint64_t stack_size;
};

static pthread_key_t end_of_thread;

static void use_signal_stack(const stack_t *stack, const void *instead_of)
{
    stack_t current = {0};
    SYSTEM_CALL(SYS_sigaltstack, 0, address_of(&current));
    if (current.ss_sp == instead_of)
        SYSTEM_CALL(SYS_sigaltstack, address_of(stack), 0);
}

/* For a native thread that has its area, and knows its stack. */
static void begin_thread(void)
{
    struct thread *thread = &this_thread;
    uint64_t mask = thread_set_mask(ALL_SIGNALS);
    struct lane owner = {.process = this_process.number,
                         .pid = this_process.pid,
                         .tid = (uint32_t)SYSTEM_CALL(SYS_gettid, 0)};
    if (thread->area && this_process.lane.lane &&
        lane_open(&thread->lane, this_process.channel, this_process.channel_path, &owner)) {
        thread->machine.dispatcher_stack = thread->area + THREAD_AREA_SIZE;
        use_signal_stack(&(stack_t){.ss_sp = thread->area, .ss_size = SIGNAL_STACK_SIZE}, NULL);
        heap_begin_thread();
        tick_start();
        thread->blocks_tick |= (mask & signal_bit(TICK_SIGNAL)) != 0;
        mask &= ~signal_bit(TICK_SIGNAL);
    } else {
        process_report(OBSTACLE_THREADS);
    }
    thread_set_mask(mask);
}

static void close_thread(void *unused)
{
    (void)unused;
    struct thread *thread = &this_thread;
    thread->is_translated = false;
    if (!thread_may_write())
        return;
    tick_stop();
    burst_leave();
    lane_close(&thread->lane);
}

static void end_thread(void *area)
{
    /* The program's own destructors come first, so this one waits for the last round. */
    if (++this_thread.destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_of_thread, area);
        return;
    }
    run_natively(close_thread, NULL);
    use_signal_stack(&(stack_t){.ss_flags = SS_DISABLE}, area);
    this_thread.area = NULL;
    thread_area_destroy(area);
}

static void *run_thread(void *area)
{
    /* The thread's descriptor lies at the top of its stack's memory, within two pages. */
    enum { DESCRIPTOR_ROOM = 8192 };
    struct thread_start start = *(struct thread_start *)area;
    uint64_t top = (uint64_t)pthread_self();
    this_thread.area = area;
    this_thread.routine =
        start.iso_routine ? (uintptr_t)start.iso_routine : (uintptr_t)start.routine;
    pthread_setspecific(end_of_thread, area);
    this_thread.stack_low = top + DESCRIPTOR_ROOM - start.stack_size;
    this_thread.stack_high = top;
    begin_thread();
    continue_translated();
    if (start.iso_routine)
        return pointer_to((uint64_t)start.iso_routine(start.argument));
    return start.routine(start.argument);
}

static void begin_forked_child(void)
{
    struct thread *thread = &this_thread;
    uint64_t mask = thread_set_mask(ALL_SIGNALS);
    burst_forget_all();
    code_cache_destroy();
    code_map_reset();
    lane_forget(&thread->lane);
    thread->timer = 0;
    process_open_lane();
    thread_set_mask(mask);
    begin_thread();
    continue_translated();
}

/* The constructors of other libraries may start threads before ours has run. */
static void begin_process(void)
{
    enum { LARGEST_STACK = 1 << 30 };
    extern void *stack_top __asm__("__libc_stack_end");
    static bool has_begun;
    if (has_begun)
        return;
    has_begun = true;
    originals();
    if (!process_find_channel())
        return;
    process_open_lane();
    tick_install();
    pthread_key_create(&end_of_thread, end_thread);
    pthread_atfork(NULL, NULL, begin_forked_child);

    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    this_thread.area = thread_area_create();
    pthread_setspecific(end_of_thread, this_thread.area);
    this_thread.stack_high = address_of(stack_top);
    this_thread.stack_low = this_thread.stack_high - min_u64(limit.rlim_cur, LARGEST_STACK);
    begin_thread();
}

__attribute__((constructor)) static void begin_program(void)
{
    begin_process();
    continue_translated();
}

static void take_last_sample(void *unused)
{
    (void)unused;
    if (thread_may_write())
        tick_stop();
}

__attribute__((destructor)) static void end_program(void)
{
    run_natively(take_last_sample, NULL);
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                         struct thread_start start)
{
    struct thread_start *area = thread_area_create();
    if (!area)
        return EAGAIN;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &start.stack_size);
    pthread_attr_destroy(&defaults);
    *area = start;
    int cause = originals()->pthread_create(thread, attributes, run_thread, area);
    if (cause)
        thread_area_destroy(area);
    return cause;
}

EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                            void *(*start_routine)(void *), void *arg)
{
    begin_process();
    if (!this_process.channel || !process_is_itself())
        return originals()->pthread_create(newthread, attr, start_routine, arg);
    return create_thread(newthread, attr,
                         (struct thread_start){.routine = start_routine, .argument = arg});
}

EXPORTED int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    begin_process();
    if (!this_process.channel || !process_is_itself())
        return originals()->thrd_create(thr, func, arg);
    int cause =
        create_thread(thr, NULL, (struct thread_start){.iso_routine = func, .argument = arg});
    return cause ? thrd_error : thrd_success;
}
