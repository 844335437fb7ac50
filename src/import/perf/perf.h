/* Linux perf: its own files, and the text of `perf script`. */
#ifndef HPCMEM_IMPORT_PERF_PERF_H
#define HPCMEM_IMPORT_PERF_PERF_H

#include "import/importer.h"

extern const struct importer perf_data_importer;
extern const struct importer perf_text_importer;

#endif
