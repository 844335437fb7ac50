/* Linux perf: its own files, and the text of `perf script`. */
#pragma once

#include "import/importer.h"

extern const struct importer perf_data_importer;
extern const struct importer perf_text_importer;
