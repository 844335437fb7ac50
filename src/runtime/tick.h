/* Each thread has a timer on its own processor time, so a sleeping thread is never disturbed. A
 * tick takes a sample, and is the thread's chance to join a burst. */
#pragma once

/* Installs the handlers of the tick and of the program's signals. */
void tick_install(void);

/* For a thread that has its lane and its area, in native code with all signals blocked. */
void tick_start(void);
void tick_stop(void);
