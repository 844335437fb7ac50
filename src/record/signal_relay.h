/* Lets the recorded program get each signal exactly once, while the recorder survives it.
 *
 * A signal to the whole process group or job reaches the program by itself, and one to the recorder
 * alone does not. To tell them apart, a second process stands by as a witness. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Call these once. The witness must not inherit any descriptor whose closing matters. */
bool signal_relay_prepare(struct error *error);
void signal_relay_end(void);

/* Keeps signals for a program that is about to start: it may run before we learn its id. */
void signal_relay_hold(void);

/* Relays to a program from now on. With 0, signals are ignored, so that the store gets finished. */
void signal_relay_aim(pid_t program);

/* Whether a signal has come since the last call. */
bool signal_relay_take_news(void);
