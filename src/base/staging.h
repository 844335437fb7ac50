/* A folder that appears under its name only when complete.
 *
 * It is built under a hidden name beside its target, and renamed. If the process fails first,
 * the hidden folder is removed. If it is killed, the next staging of that target sees to it. */
#ifndef HPCMEM_BASE_STAGING_H
#define HPCMEM_BASE_STAGING_H

#include "base/error.h"

struct staging {
    char *target;
    char *path;     /* where to write; NULL unless begun and unfinished */
    int descriptor; /* of that folder, which it locks */
};

enum leftovers { LEFTOVERS_REMOVED, LEFTOVERS_TAKEN_OVER };

/* At most one staging is unfinished at a time. One that takes over starts with what an earlier
 * one had written, if there was one. */
bool staging_begin(struct staging *staging, const char *target, enum leftovers leftovers,
                   struct error *error);

/* With `replace`, an existing target is removed once the new folder stands in its place. */
bool staging_commit(struct staging *staging, bool replace, struct error *error);

/* For a target that is a file: moves the one called `name` out of the folder into its place. */
bool staging_commit_file(const struct staging *staging, const char *name, struct error *error);

/* Leaves the folder for a later staging to take over. */
void staging_leave(struct staging *staging);

/* Removes the folder unless it was committed or left. Accepts a zeroed staging. */
void staging_end(struct staging *staging);

#endif
