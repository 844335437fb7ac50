/* Valgrind's lackey. */
#ifndef HPCMEM_IMPORT_LACKEY_LACKEY_H
#define HPCMEM_IMPORT_LACKEY_LACKEY_H

#include "import/importer.h"

extern const struct importer lackey_importer;

#endif
