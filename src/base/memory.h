/* Allocation. Running out of memory is fatal, also in a library, so no result is ever NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Call once, first. */
void memory_configure(void);

/* From now on, large blocks are reused too, which spares the page faults of fresh ones. For the
 * short last stages, where holes in the heap cannot pile up. */
void memory_reuse_blocks(void);

/* From now on, the guard hears of each allocation beforehand. */
void memory_set_guard(void (*guard)(size_t bytes));

/* Zero-filled; release with free(). */
NEVER_NULL void *allocate(size_t count, size_t size);
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);

/* Passes on the result of a library's constructor that fails only for lack of memory. */
NEVER_NULL void *require_memory(void *memory);

/* Call before the output is put in place. The little that is then left to do may use a reserve,
 * so that a job does not fail with its result already there. */
void memory_begin_finishing(void);

/* For malloc. Ends the job, or frees the reserve and returns true. It returns false only for the
 * allocations that ending the job needs. */
bool memory_handle_failure(void);

/* Zero-filled, and on huge pages when large: for tables that are accessed at random. */
NEVER_NULL void *allocate_table(size_t bytes);
void release_table(void *memory, size_t bytes);
