/* A folder that appears under its name only when complete.
 *
 * It is built under a hidden name beside its target, and renamed. If the process exits first,
 * the hidden folder is removed. */
#ifndef HPCMEM_BASE_STAGING_H
#define HPCMEM_BASE_STAGING_H

#include "base/error.h"

struct staging {
    char *target;
    char *path; /* where to write; NULL unless begun and unfinished */
};

/* At most one staging is unfinished at a time. */
bool staging_begin(struct staging *staging, const char *target, struct error *error);

/* With `replace`, an existing target is removed once the new folder stands in its place. */
bool staging_commit(struct staging *staging, bool replace, struct error *error);

/* For a target that is a file: moves the one called `name` out of the folder into its place. */
bool staging_commit_file(const struct staging *staging, const char *name, struct error *error);

/* Removes the folder unless it was committed. Accepts a zeroed staging. */
void staging_end(struct staging *staging);

#endif
