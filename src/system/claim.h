/* A file by which a job tells other jobs, on any node, that it is at work.
 *
 * The file holds the job's host name, and a record lock. Unlike flock on a folder, that lock goes
 * to the server on NFS, and it ends with the process. */
#pragma once

#include <stdbool.h>

enum claim_state {
    CLAIM_TAKEN,
    CLAIM_HELD,     /* by a running job */
    CLAIM_IN_DOUBT, /* the file system cannot tell whether the job that took it still runs */
};

/* Creates the file if need be. If the claim is taken, closing `descriptor` ends it. */
enum claim_state claim_take(const char *path, int *descriptor);

/* Says that the job is done with it, for file systems that could not tell otherwise. */
void claim_give_up(int descriptor);

/* Whether a file's mount, in a table such as /proc/self/mounts, keeps locks on each node. */
bool locks_are_local(const char *path, const char *mount_table);
