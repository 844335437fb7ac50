/* HotSpot's unified GC logs. doc/gc.md says how to record them. */
#ifndef HPCMEM_FEATURES_JVM_IMPORT_H
#define HPCMEM_FEATURES_JVM_IMPORT_H

#include "import/importer.h"

extern const struct importer gc_log_importer;

#endif
