/* Users' own tables. hdf5-schemas/tables.md has the rules. */
#pragma once

#include "import/importer.h"

extern const struct importer csv_importer;
extern const struct importer hdf5_table_importer;
