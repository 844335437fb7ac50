#include "runtime/tick.h"

#include "runtime/actions.h"
#include "runtime/burst.h"
#include "runtime/code_cache.h"
#include "runtime/code_map.h"
#include "runtime/delivery.h"
#include "runtime/dispatcher.h"
#include "runtime/heap.h"
#include "runtime/originals.h"

#include <sys/syscall.h>

/* The kernel looks at these timers only at its own ticks, of which most have 250 a second. */
enum { TICK_NANOSECONDS = 3900000 };

static void take_sample(struct frame frame, bool is_last)
{
    struct thread *thread = &this_thread;
    struct usage now = thread_usage();
    uint64_t running = now.running_ns - thread->sampled.running_ns;
    uint64_t elapsed = now.elapsed_ns - thread->sampled.elapsed_ns;
    uint64_t in_kernel = min_u64(now.kernel_ns - thread->sampled.kernel_ns, running);
    struct sample sample = {running, in_kernel, elapsed - min_u64(running, elapsed),
                            now.page_faults - thread->sampled.page_faults, is_last};
    /* If the lane is full, the next sample has this one's time too. */
    if (this_process.is_stopped || thread_add_snapshot(RECORD_SAMPLE, &sample, sizeof sample, frame,
                                                       is_last ? 0 : DEEPEST_SNAPSHOT, NO_WAIT))
        thread->sampled = now;
    lane_publish(&thread->lane);
}

/* Kernels before 5.10 can fire the timer inside a system call, and SA_RESTART does not help those
 * that wait. But the program must see the interruption if one of its own signals has come too. */
static void restart_interrupted_wait(ucontext_t *context)
{
    struct thread *thread = &this_thread;
    long number = thread->is_in_system_call ? thread->latest_system_call : -1;
    bool has_handled_signal = thread->has_handled_signal;
    thread->has_handled_signal = false;
    if (has_handled_signal || !machine_is_after_interruption(context))
        return;
    uint64_t pending = 0;
    SYSTEM_CALL(SYS_rt_sigpending, address_of(&pending), sizeof pending);
    if (!(pending & ~interrupted_mask(context) & ~signal_bit(TICK_SIGNAL)))
        machine_restart_call(context, number);
}

/* The recorder can ask for a burst in code that has samples but no trace. */
static void begin_aimed_burst(uint64_t pc)
{
    struct burst_control *burst = &this_process.channel->burst;
    if (burst->armed_length == 0 || !*burst_wish(burst, pc))
        return;
    uint64_t length = atomic_exchange(&burst->armed_length, 0);
    if (length > 0)
        burst_begin(burst, channel_now() + length);
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &this_thread) {
        deliver_signal(number, info, context);
        return;
    }
    restart_interrupted_wait(context);
    struct frame frame = machine_interrupted_frame(context);
    uint32_t block;
    if (!thread_may_write() || code_cache_block_at(frame.pc, &block) ||
        channel_is_abandoned(this_process.channel))
        return;
    process_lock();
    code_map_notice(frame.pc);
    process_unlock();
    take_sample(frame, false);
    heap_renew_allowance();
    /* The start of run_natively must not be skipped. */
    if (is_own_code(frame.pc))
        return;
    begin_aimed_burst(frame.pc);
    resume_translated(context);
}

void tick_install(void)
{
    struct sigaction action = {.sa_sigaction = on_tick,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    originals()->sigaction(TICK_SIGNAL, &action, NULL);
    actions_begin(deliver_signal);
}

void tick_start(void)
{
    struct thread *thread = &this_thread;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TICK_SIGNAL,
                             .sigev_value.sival_ptr = thread,
                             ._sigev_un._tid = (pid_t)thread->lane.lane->tid};
    /* The first comes as soon as it can, for the sake of short threads. */
    const struct itimerspec period = {.it_interval.tv_nsec = TICK_NANOSECONDS,
                                      .it_value.tv_nsec = 1000};
    int timer = 0;
    thread->sampled = thread_usage();
    if (SYSTEM_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, address_of(&event),
                    address_of(&timer)) != 0) {
        process_report(OBSTACLE_TIMER);
        return;
    }
    thread->timer = timer + 1;
    SYSTEM_CALL(SYS_timer_settime, (uint64_t)timer, 0, address_of(&period), 0);
}

void tick_stop(void)
{
    struct thread *thread = &this_thread;
    if (!thread->timer)
        return;
    SYSTEM_CALL(SYS_timer_delete, (uint64_t)thread->timer - 1);
    thread->timer = 0;
    if (!thread->is_in_burst)
        take_sample((struct frame){.pc = thread->routine}, true);
}
