/* DynamoRIO's drmemtrace. */
#pragma once

#include "import/importer.h"

extern const struct importer drmemtrace_importer;
