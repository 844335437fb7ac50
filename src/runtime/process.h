/* The state that the threads of a recorded program share. */
#pragma once

#include "runtime/channel.h"
#include "runtime/exports.h"

/* NULL unless this process is being recorded. */
extern struct channel *channel __attribute__((visibility("hidden")));

/* Advances at each change that other threads must be ordered against. */
extern _Atomic uint64_t process_epoch __attribute__((visibility("hidden")));

extern _Atomic bool process_is_stopped;

/* Wakes the recorder. */
void process_ring(void);

/* Returns once `word` differs from `value`, or with false once the recorder takes no more. */
bool process_wait(_Atomic uint32_t *word, uint32_t value);

/* Waits likewise, until the recorder has emptied all lanes. */
bool process_flush(void);

/* Whether no thread has entered the function that holds `pc` before. */
bool process_enters_first(uint64_t pc);

/* Tells the recorder of the modules that were loaded since the last call. */
void process_list_modules(void);
