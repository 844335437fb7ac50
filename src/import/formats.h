/* The importers that belong to no feature. */
#pragma once

#include "import/importer.h"

extern const struct importer callgrind_importer;
extern const struct importer drmemtrace_importer;
extern const struct importer folded_importer;
extern const struct importer hpcrun_importer;
extern const struct importer lackey_importer;
extern const struct importer perf_data_importer;
extern const struct importer perf_text_importer;
extern const struct importer csv_importer;
extern const struct importer hdf5_table_importer;
