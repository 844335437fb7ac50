/* The memory that this process may use. Past it, hpcmem ends with a message before the kernel
 * ends it without one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct budget {
    uint64_t bytes;     /* 0 for no limit */
    const char *origin; /* for messages: what set it */
    bool counts_files;  /* mapped libraries and binaries, which a node's ranks share */
};

void budget_set(struct budget budget);
struct budget budget_get(void);

/* Something that grows with the input, and what a user can do about it. */
struct growth {
    uint64_t bytes;
    const char *remedy;
};

/* From now on, `find` tells the largest growth if the budget runs out. It must not allocate. Pass
 * NULL before its context goes. */
void budget_watch_growth(struct growth (*find)(const void *context), const void *context);

/* That growth's remedy, or NULL if most of the memory went elsewhere. */
const char *budget_remedy(void);

/* Called before each allocation. Fatal if it does not fit. */
void budget_claim(size_t bytes);

/* The memory in use at the latest look, which budget_claim takes once per MiB. */
uint64_t budget_last_use(void);

/* Returns freed memory to the system, and takes a look now. */
uint64_t budget_measure_use(void);
