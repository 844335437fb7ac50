/* Delivers a signal to the program's handler, which sees and may change the native state. */
#pragma once

#include <signal.h>

/* A handler for the kernel, which must block all signals for it. */
void deliver_signal(int number, siginfo_t *info, void *context);
