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

fuzz_target fuzz_drmemtrace, fuzz_lackey, fuzz_perf, fuzz_callgrind, fuzz_csv, fuzz_gc_log;
fuzz_target fuzz_modules_log, fuzz_function_list, fuzz_gcov;
fuzz_target fuzz_binary, fuzz_structure, fuzz_config, fuzz_input_list, fuzz_result;
fuzz_target fuzz_store, fuzz_profile;
