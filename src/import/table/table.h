/* Users' own tables. hdf5-schemas/tables.md has the rules. */
#ifndef HPCMEM_IMPORT_TABLE_TABLE_H
#define HPCMEM_IMPORT_TABLE_TABLE_H

#include "import/importer.h"

extern const struct importer csv_importer;
extern const struct importer hdf5_table_importer;

#endif
