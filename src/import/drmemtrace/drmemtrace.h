/* DynamoRIO's drmemtrace. */
#ifndef HPCMEM_IMPORT_DRMEMTRACE_DRMEMTRACE_H
#define HPCMEM_IMPORT_DRMEMTRACE_DRMEMTRACE_H

#include "import/importer.h"

extern const struct importer drmemtrace_importer;

#endif
