/* A thread's part in a burst. While it takes part, its code is translated. Its runs are kept
 * within a window, which is all the time unless hpcmem_stop was called.
 * All functions are for native code with all signals blocked. */
#pragma once

#include "runtime/thread.h"

bool burst_wants_thread(void);

/* On leaving translated code. A signal can cut the latest run short. */
void burst_take_runs(void);

/* Makes the context native if it is in translated code. Returns whether it was. */
bool burst_recover(ucontext_t *context);

/* Before going to translated code: joins the burst, and makes room for runs. The thread will come
 * back to the dispatcher when that is used. False if the recorder is too slow. */
bool burst_prepare_runs(void);

void burst_close_window(void);
void burst_leave(void);

/* Sends a thread to the dispatcher at its next block. There it sees what has changed, and notes
 * the time. */
void burst_recall(struct thread *thread);
void burst_recall_all(void);

/* Before the process ends: gives the other threads a moment to publish their runs. */
void burst_end_all(void);

/* For a forked child. */
void burst_forget_all(void);
