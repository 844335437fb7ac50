/* Checked text output.
 *
 * Writers use plain stdio on the stream; output_close reports any write that failed. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    char *path;
    char *buffer;
};

/* Creates `name`, and the folders that it names, below `folder`. */
bool output_open(struct output *output, const char *folder, const char *name, struct error *error);
bool output_close(struct output *output, struct error *error);

/* The copy is no more readable than the source. */
bool output_copy_file(const char *source, const char *folder, const char *name,
                      struct error *error);

/* Fills in the error for a write that failed with the errno value `cause`. */
bool output_failure(const char *path, int cause, struct error *error);
