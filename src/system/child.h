/* Other programs, started without a shell. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

/* The child gets our descriptor `from` as its `to`. */
struct redirection {
    int from;
    int to;
};

/* The executable file that a shell would run for this name, or NULL. The caller frees. */
char *child_find(const char *name);

/* Looks `arguments[0]` up in the PATH. Returns 0 or an errno value. */
int child_start(pid_t *child, const char *const *arguments, const struct redirection *redirections,
                size_t count);

/* Returns the status that waitpid gives. */
int child_wait(pid_t child);

/* Both ends close on exec. */
bool pipe_open(int ends[2], struct error *error);
