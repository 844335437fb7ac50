/* The memory that this process may use. Past it, hpcmem ends with a message before the kernel
 * ends it without one. */
#ifndef HPCMEM_BASE_BUDGET_H
#define HPCMEM_BASE_BUDGET_H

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

/* What a user can do if the budget runs out from now on; NULL for the usual advice. */
void budget_set_remedy(const char *remedy);

/* Called before each allocation. Fatal if it does not fit. */
void budget_claim(size_t bytes);

/* The memory in use at the latest look, which budget_claim takes once per MiB. */
uint64_t budget_last_use(void);

/* Returns freed memory to the system, and takes a look now. */
uint64_t budget_measure_use(void);

#endif
