/* Delivers a signal to the program's handler, which sees and may change the native state. */
#pragma once

#include <signal.h>
#include <stdint.h>

/* The mask that was in force when a signal came. */
uint64_t interrupted_mask(const ucontext_t *context);

/* A handler for the kernel, which must block all signals for it. */
void deliver_signal(int number, siginfo_t *info, void *context);
