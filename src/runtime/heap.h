/* Tracks the blocks that the program allocates or maps. In a burst it tracks all. Outside, each
 * thread has an allowance for each class of sizes, so that tracking costs little. */
#pragma once

/* For each thread, and for each of its ticks. */
void heap_begin_thread(void);
void heap_renew_allowance(void);
