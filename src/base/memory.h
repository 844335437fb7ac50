/* Allocation. Running out of memory is fatal, so no result is ever NULL. */
#ifndef HPCMEM_BASE_MEMORY_H
#define HPCMEM_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Call once, first. */
void memory_configure(void);

/* Zero-filled; release with free(). */
NEVER_NULL void *allocate(size_t count, size_t size);
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);

/* Passes on the result of a library's constructor that fails only for lack of memory. */
NEVER_NULL void *require_memory(void *memory);

/* Some libraries answer a failed allocation as they do absent data, and only errno tells the two
 * apart. A failure between these calls is fatal. They do not nest. */
void begin_allocation_watch(void);
void end_allocation_watch(void);

/* Zero-filled, and on huge pages when large: for tables that are accessed at random. */
NEVER_NULL void *allocate_table(size_t bytes);
void release_table(void *memory, size_t bytes);

#endif
