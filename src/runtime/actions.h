/* The program's signal actions. The kernel knows only our handlers, which must see a signal first
 * to make its context native. All functions are for native code with all signals blocked. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { LAST_SIGNAL = 64 };

/* The C library keeps these two for itself, and changes their actions behind our back. */
enum { CANCEL_SIGNAL = 32, SET_ID_SIGNAL = 33 };

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* As the kernel takes it. */
struct signal_action {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
};

/* The kernel's flag for an action that has one. */
enum { HAS_RESTORER = 0x04000000 };

enum { DEFAULT_HANDLER, IGNORING_HANDLER };

/* The tick's action must be installed. Takes over the handlers that are there already. */
void actions_begin(signal_handler *on_signal);
void actions_take_over(int number);

/* Does for the program what rt_sigaction does. Both pointers may be NULL. */
long actions_exchange(int number, const struct signal_action *wanted, struct signal_action *old);

struct signal_action actions_find(int number);

/* The code through which the C library's handlers return. Unwinders recognise it. 0 where the
 * kernel supplies that. */
uint64_t actions_restorer(void);

/* False if the program has installed a handler with a system call of its own. It needs the
 * process's lock. */
bool actions_are_all_known(void);

/* Has the kernel deliver the signal again once our handler returns, with its default action. */
void actions_fall_to_default(int number, siginfo_t *info);
