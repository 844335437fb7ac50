/* drmemtrace's load map, modules.log. */
#pragma once

#include "import/trace_builder.h"
#include "system/path_rules.h"

/* Gives the builder each module of the file. */
bool modules_log_read(const char *path, struct path_rules *rules, struct trace_builder *builder,
                      struct error *error);
