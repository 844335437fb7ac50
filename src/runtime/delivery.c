#include "runtime/delivery.h"

#include "runtime/actions.h"
#include "runtime/burst.h"
#include "runtime/code_map.h"
#include "runtime/dispatcher.h"

/* `window` is the one in which the handler began, or 0. */
static void end_handler(void *window)
{
    struct thread *thread = &this_thread;
    thread->has_handled_signal = true;
    if (!thread_may_write())
        return;
    if (thread->is_in_window && thread->windows == *(uint32_t *)window)
        lane_add_sign(&thread->lane, RECORD_SIGNAL_END);
    else
        burst_close_window();
    thread->goes_native = true;
}

uint64_t interrupted_mask(const ucontext_t *context)
{
    const uint64_t tick = signal_bit(TICK_SIGNAL);
    uint64_t usual = kernel_mask(&context->uc_sigmask);
    if (!this_thread.wait_mask || !machine_is_after_interruption(context))
        return usual;
    return (kernel_mask(this_thread.wait_mask) & ~tick) | (usual & tick);
}

/* What the kernel would have blocked. A tick could overflow a small signal stack. */
static uint64_t mask_for_handler(int number, struct signal_action action, const ucontext_t *context)
{
    uint64_t mask = interrupted_mask(context) | (action.mask & ~signal_bit(TICK_SIGNAL));
    mask |= action.flags & SA_NODEFER ? 0 : signal_bit(number);
    return mask | (action.flags & SA_ONSTACK ? signal_bit(TICK_SIGNAL) : 0);
}

static void run_handler(int number, siginfo_t *info, ucontext_t *context,
                        struct signal_action action)
{
    struct thread *thread = &this_thread;
    uint32_t window = 0;
    if (thread->is_in_window && thread_may_write()) {
        window = thread->windows;
        lane_add_word(&thread->lane, RECORD_SIGNAL, machine_interrupted_frame(context).pc);
    }
    uint64_t mask = mask_for_handler(number, action, context);
    /* The handler may leave by a jump. A wait goes on only if the signal came before it began. */
    const sigset_t *coming_wait = machine_is_after_interruption(context) ? NULL : thread->wait_mask;
    thread->wait_mask = NULL;
    if (thread->is_in_burst)
        continue_translated();
    thread_set_mask(mask);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel has it as a number too. */
    ((signal_handler *)(uintptr_t)action.handler)(number, info, context);
    thread_set_mask(ALL_SIGNALS);
    thread->wait_mask = coming_wait;
    run_natively(end_handler, &window);
}

void deliver_signal(int number, siginfo_t *info, void *context)
{
    uint64_t interrupted = machine_interrupted_frame(context).pc;
    /* As at a tick, the start of run_natively must not be skipped. */
    bool must_stay_native = !burst_recover(context) && is_own_code(interrupted);
    bool names_instruction = number == SIGILL || number == SIGFPE || number == SIGTRAP;
    if (names_instruction && info->si_code > 0 && address_of(info->si_addr) == interrupted)
        info->si_addr = pointer_to(machine_interrupted_frame(context).pc);

    struct signal_action action = actions_find(number);
    if (action.handler > IGNORING_HANDLER)
        run_handler(number, info, context, action);
    if (action.handler != DEFAULT_HANDLER) {
        if (must_stay_native && thread_may_write())
            burst_leave();
        else if (this_thread.is_in_burst)
            resume_translated(context);
        return;
    }
    if (thread_may_write())
        burst_end_all();
    actions_fall_to_default(number, info);
}
