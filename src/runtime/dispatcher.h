/* The ways into and out of translated code.
 *
 * This library's own code is translated like any other, but logs nothing. So the functions that the
 * program calls need not know how they run. For work on the lanes they use run_natively. */
#pragma once

#include <ucontext.h>

/* Runs the task natively, with all signals blocked. */
void run_natively(void (*task)(void *), void *argument);

/* If a burst is on, the caller goes on translated. */
void continue_translated(void);

/* For a signal handler: if a burst is on, the interrupted code goes on translated. */
void resume_translated(ucontext_t *context);
