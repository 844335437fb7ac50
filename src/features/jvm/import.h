/* HotSpot's unified GC logs. doc/gc.md says how to record them. */
#pragma once

#include "import/importer.h"

extern const struct importer gc_log_importer;
