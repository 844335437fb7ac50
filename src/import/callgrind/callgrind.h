/* The profiles of cachegrind and callgrind. */
#pragma once

#include "import/importer.h"

extern const struct importer callgrind_importer;
