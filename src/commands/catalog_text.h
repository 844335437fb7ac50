/* What a store holds, in words. */
#pragma once

#include "trace/catalog.h"

#include <stdio.h>

/* With `with_processes`, each is listed. */
void catalog_print(const struct catalog *catalog, const char *name, bool with_processes,
                   FILE *stream);
