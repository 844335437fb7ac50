/* The fuzz targets: one for each parser, and for the readers of stores and profiles. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct fuzz_input {
    const uint8_t *bytes;
    size_t size;
};

typedef void fuzz_target(struct fuzz_input input);

/* NULL if there is none. */
fuzz_target *fuzz_target_named(const char *name);

/* The path of `name` in a folder that is removed at exit. The caller frees it. */
char *scratch_path(const char *name);

/* Writes a file there, and returns its path likewise. */
char *scratch_file(const char *name, struct fuzz_input input);

/* Gives the input to an importer, and throws away what that builds. */
struct importer;
void import_as(const struct importer *importer, struct fuzz_input input);

/* CMake lists every function that is defined as "void fuzz_NAME(struct fuzz_input input)". */
#define TARGET(name) fuzz_target fuzz_##name;
#include "targets.def"
#undef TARGET
