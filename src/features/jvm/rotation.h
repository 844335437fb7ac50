/* Finds the rotated files of each JVM: gc.log is the newest, and gc.log.0, .1, ... form a ring. */
#pragma once

#include "import/importer.h"

/* Links each JVM's files through their probes, oldest first. Only the oldest keeps any pieces. */
void gc_link_rotated_files(struct trace_files *files, const struct importer *importer);
