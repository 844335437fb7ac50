/* Output that appears under its name only when it is complete and on disk.
 *
 * It is built inside a hidden, private folder beside its target, and renamed. If the process fails
 * first, the hidden folder is removed. If it is killed, the next staging of that target sees to it.
 */
#pragma once

#include "base/string_pool.h"

struct staging {
    char *target;
    char *hidden; /* NULL unless begun and unfinished */
    char *path;   /* the folder to write into */
    int claim;
};

enum leftovers { LEFTOVERS_REMOVED, LEFTOVERS_TAKEN_OVER };

/* At most one staging is unfinished at a time. It fails if a running job has the same target. One
 * that takes over starts with what an earlier one had written, if there was one. */
bool staging_begin(struct staging *staging, const char *target, enum leftovers leftovers,
                   struct error *error);

/* `replaced` names the files of an existing target that may go, and its other files stay where they
 * are. With NULL, the target must not exist. */
bool staging_commit(struct staging *staging, const struct string_pool *replaced,
                    struct error *error);

/* For a target that is a file: moves the one called `name` out of the folder into its place. */
bool staging_commit_file(const struct staging *staging, const char *name, bool replace,
                         struct error *error);

/* Leaves the folder for a later staging to take over. */
void staging_leave(struct staging *staging);

/* Removes the hidden folder unless it was left. Accepts a zeroed staging. */
void staging_end(struct staging *staging);
