/* --rank-from: finds a traced process's MPI rank in the path of its input. */
#pragma once

#include "import/importer.h"

/* Fills `ranks` by file. Those of files that belong to no rank are left as they are. */
bool rank_pattern_apply(const char *pattern, const struct trace_files *files, uint64_t *ranks,
                        struct error *error);
