/* gcov's notes and data. They are stored as they are, once each .gcda file is known to fit its
 * notes. doc/profiles.md says how to record them. */
#pragma once

#include "import/importer.h"

extern const struct importer gcov_notes_importer;
extern const struct importer gcov_data_importer;
extern const struct importer gcov_set_importer;
