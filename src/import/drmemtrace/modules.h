/* drmemtrace's load map, modules.log. */
#ifndef HPCMEM_IMPORT_DRMEMTRACE_MODULES_H
#define HPCMEM_IMPORT_DRMEMTRACE_MODULES_H

#include "import/trace_builder.h"
#include "system/path_rules.h"

/* Gives the builder each module of the file. */
bool modules_log_read(const char *path, struct path_rules *rules, struct trace_builder *builder,
                      struct error *error);

#endif
