/* The profiles of cachegrind and callgrind. */
#ifndef HPCMEM_IMPORT_CALLGRIND_CALLGRIND_H
#define HPCMEM_IMPORT_CALLGRIND_CALLGRIND_H

#include "import/importer.h"

extern const struct importer callgrind_importer;

#endif
