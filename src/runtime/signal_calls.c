/* The C library's functions for signals, which keep our handlers and the tick out of sight. */
#include "runtime/actions.h"
#include "runtime/dispatcher.h"
#include "runtime/originals.h"
#include "runtime/thread.h"

#include <errno.h>
#include <string.h>

struct exchange {
    int number;
    const struct signal_action *wanted;
    struct signal_action old;
    long result;
};

static void exchange_action(void *opaque)
{
    struct exchange *exchange = opaque;
    exchange->result = actions_exchange(exchange->number, exchange->wanted, &exchange->old);
}

static struct signal_action for_kernel(const struct sigaction *action)
{
    return (struct signal_action){
        .handler = (uintptr_t)action->sa_handler,
        .flags = (unsigned)action->sa_flags | (actions_restorer() ? HAS_RESTORER : 0U),
        .restorer = actions_restorer(),
        .mask = kernel_mask(&action->sa_mask),
    };
}

static struct sigaction for_program(struct signal_action action)
{
    struct sigaction converted = {.sa_flags = (int)action.flags};
    memcpy(&converted.sa_handler, &action.handler, sizeof action.handler);
    memcpy(&converted.sa_restorer, &action.restorer, sizeof action.restorer);
    memcpy(&converted.sa_mask, &action.mask, sizeof action.mask);
    return converted;
}

static int change_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!this_process.channel || number == CANCEL_SIGNAL || number == SET_ID_SIGNAL)
        return originals()->sigaction(number, action, old);
    struct signal_action wanted = action ? for_kernel(action) : (struct signal_action){0};
    struct exchange exchange = {.number = number, .wanted = action ? &wanted : NULL};
    run_natively(exchange_action, &exchange);
    if (exchange.result != 0) {
        errno = (int)-exchange.result;
        return -1;
    }
    if (old)
        *old = for_program(exchange.old);
    return 0;
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    return change_action(sig, act, oact);
}

static _Atomic uint64_t interrupting_signals;

static sighandler_t change_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    struct sigaction old;
    if (handler == SIG_ERR)
        errno = EINVAL;
    else if (change_action(number, &action, &old) == 0)
        return old.sa_handler;
    return SIG_ERR;
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler)
{
    bool interrupts = sig > 0 && sig <= LAST_SIGNAL && interrupting_signals & signal_bit(sig);
    return change_handler(sig, handler, interrupts ? 0 : SA_RESTART);
}

/* This is `signal` for programs in strict ISO C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return change_handler(sig, handler, SA_RESETHAND | SA_NODEFER);
}

EXPORTED int siginterrupt(int sig, int interrupt)
{
    struct sigaction action;
    if (change_action(sig, NULL, &action) != 0)
        return -1;
    interrupting_signals &= ~signal_bit(sig);
    interrupting_signals |= interrupt ? signal_bit(sig) : 0;
    action.sa_flags = (action.sa_flags & ~SA_RESTART) | (interrupt ? 0 : SA_RESTART);
    return change_action(sig, &action, NULL);
}

/* Many programs block all signals in their worker threads, which must still get their ticks. */
static int change_mask(int how, const sigset_t *set, sigset_t *old)
{
    const uint64_t tick = signal_bit(TICK_SIGNAL);
    if (!this_thread.timer)
        return originals()->pthread_sigmask(how, set, old);
    sigset_t without_tick = set ? *set : (sigset_t){0};
    bool names_tick = without_tick.__val[0] & tick;
    without_tick.__val[0] &= how == SIG_UNBLOCK ? ALL_SIGNALS : ~tick;
    bool blocked_tick = this_thread.blocks_tick;
    int cause = originals()->pthread_sigmask(how, set ? &without_tick : NULL, old);
    if (cause == 0 && old)
        old->__val[0] = (old->__val[0] & ~tick) | (blocked_tick ? tick : 0);
    if (cause == 0 && set && (names_tick || how == SIG_SETMASK))
        this_thread.blocks_tick = names_tick && how != SIG_UNBLOCK;
    return cause;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return change_mask(how, newmask, oldmask);
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    int cause = change_mask(how, set, oset);
    if (cause)
        errno = cause;
    return cause ? -1 : 0;
}

/* Ticks come on the signal stack. So ours stands in unless the program has a larger one: its own
 * may be too small for them, or be freed without a word. */
EXPORTED int sigaltstack(const stack_t *ss, stack_t *oss)
{
    struct thread *thread = &this_thread;
    if (!thread->timer)
        return originals()->sigaltstack(ss, oss);
    stack_t ours = {.ss_sp = thread->area, .ss_size = SIGNAL_STACK_SIZE};
    stack_t wanted = ss ? *ss : ours;
    stack_t replaced = thread->replaced_stack;
    stack_t old;
    uint64_t mask = thread_set_mask(ALL_SIGNALS);
    int result = originals()->sigaltstack(ss, &old);
    bool is_disabled = wanted.ss_flags & SS_DISABLE;
    if (result == 0 && ss && (is_disabled || wanted.ss_size <= ours.ss_size)) {
        ours.ss_flags = wanted.ss_flags & ~SS_DISABLE;
        thread->replaced_stack = is_disabled ? (stack_t){0} : wanted;
        originals()->sigaltstack(&ours, NULL);
    }
    thread_set_mask(mask);
    if (result == 0 && old.ss_sp == ours.ss_sp)
        old =
            (stack_t){replaced.ss_sp, replaced.ss_sp ? old.ss_flags : SS_DISABLE, replaced.ss_size};
    if (result == 0 && oss)
        *oss = old;
    return result;
}

static void *cancel_in_vain(void *unused)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    originals()->pthread_cancel(pthread_self());
    return unused;
}

static void take_over_cancellation(void *unused)
{
    (void)unused;
    actions_take_over(CANCEL_SIGNAL);
}

/* A cancelled thread unwinds from a handler, which needs a native context. The C library installs
 * that handler when it is first needed, so we make it need one before that. */
static void prepare_cancellation(void)
{
    pthread_t helper;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    if (originals()->pthread_create(&helper, NULL, cancel_in_vain, NULL) == 0)
        pthread_join(helper, NULL);
    run_natively(take_over_cancellation, NULL);
    pthread_setcancelstate(state, NULL);
}

EXPORTED int pthread_cancel(pthread_t th)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (this_process.channel)
        pthread_once(&once, prepare_cancellation);
    return originals()->pthread_cancel(th);
}
