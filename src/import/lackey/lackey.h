/* Valgrind's lackey. */
#pragma once

#include "import/importer.h"

extern const struct importer lackey_importer;
