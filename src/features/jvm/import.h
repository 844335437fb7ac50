/* HotSpot's unified GC logs. doc/gc.md says how to record them. */
#pragma once

#include "import/importer.h"

extern const struct importer gc_log_importer;

/* Links each JVM's files through their probes, oldest first. Only the oldest keeps any pieces. */
void gc_link_rotated_files(struct trace_files *files, const struct importer *importer);
