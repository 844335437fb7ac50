#include "runtime/actions.h"

#include "runtime/thread.h"

#include <sys/syscall.h>

static struct signal_action wanted_actions[LAST_SIGNAL + 1];
static uint64_t latest_handlers[LAST_SIGNAL + 1];
static struct signal_action tick_action;
static uint64_t our_handler;

static long ask_kernel(int number, const struct signal_action *wanted, struct signal_action *old)
{
    return SYSTEM_CALL(SYS_rt_sigaction, (uint64_t)number, address_of(wanted), address_of(old),
                       sizeof wanted->mask);
}

static bool is_ours(uint64_t handler)
{
    return handler == our_handler || handler == tick_action.handler;
}

/* We catch these even for their default, so that the trace and the core dump end at the fault. */
static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static long install(int number, struct signal_action action)
{
    if (is_ours(action.handler))
        return ask_kernel(number, &action, NULL);
    struct signal_action ours = {our_handler, action.flags | SA_SIGINFO, action.restorer,
                                 ALL_SIGNALS};
    bool has_handler = action.handler > IGNORING_HANDLER;
    if (action.handler == DEFAULT_HANDLER && is_fault(number))
        ours = (struct signal_action){our_handler, tick_action.flags, tick_action.restorer,
                                      ALL_SIGNALS};
    else if (!has_handler)
        ours = action;
    long result = number == TICK_SIGNAL ? 0 : ask_kernel(number, &ours, NULL);
    if (result == 0)
        wanted_actions[number] = action;
    if (result == 0 && has_handler)
        latest_handlers[number] = action.handler;
    return result;
}

long actions_exchange(int number, const struct signal_action *wanted, struct signal_action *old)
{
    bool is_itself = process_is_itself();
    if (is_itself)
        process_lock();
    struct signal_action installed = {0};
    long result = ask_kernel(number, NULL, &installed);
    if (result == 0 && is_ours(installed.handler))
        installed = wanted_actions[number];
    if (result == 0 && wanted)
        result = is_itself ? install(number, *wanted) : ask_kernel(number, wanted, NULL);
    if (is_itself)
        process_unlock();
    if (result == 0 && old)
        *old = installed;
    return result;
}

void actions_take_over(int number)
{
    struct signal_action action = {0};
    actions_exchange(number, NULL, &action);
    if (action.handler > IGNORING_HANDLER || is_fault(number))
        actions_exchange(number, &action, NULL);
}

void actions_begin(signal_handler *on_signal)
{
    our_handler = (uint64_t)(uintptr_t)on_signal;
    ask_kernel(TICK_SIGNAL, NULL, &tick_action);
    /* The C library lets nobody block its own signals. */
    tick_action.mask = ALL_SIGNALS;
    ask_kernel(TICK_SIGNAL, &tick_action, NULL);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        actions_take_over(number);
}

struct signal_action actions_find(int number)
{
    if (!process_is_itself())
        return wanted_actions[number];
    process_lock();
    struct signal_action action = wanted_actions[number];
    process_unlock();
    return action;
}

uint64_t actions_restorer(void)
{
    return tick_action.flags & HAS_RESTORER ? tick_action.restorer : 0;
}

bool actions_are_all_known(void)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct signal_action action = {0};
        ask_kernel(number, NULL, &action);
        if (action.handler <= IGNORING_HANDLER || is_ours(action.handler))
            continue;
        /* system() puts back a handler that it had set aside. */
        if (action.handler != latest_handlers[number] && number != CANCEL_SIGNAL &&
            number != SET_ID_SIGNAL)
            return false;
        install(number, action);
    }
    return true;
}

void actions_fall_to_default(int number, siginfo_t *info)
{
    ask_kernel(number, &(struct signal_action){.handler = DEFAULT_HANDLER}, NULL);
    SYSTEM_CALL(SYS_rt_tgsigqueueinfo, (uint64_t)SYSTEM_CALL(SYS_getpid, 0),
                (uint64_t)SYSTEM_CALL(SYS_gettid, 0), (uint64_t)number, address_of(info));
}
