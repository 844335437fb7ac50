/* What a store holds, in words. */
#ifndef HPCMEM_SCAN_CATALOG_TEXT_H
#define HPCMEM_SCAN_CATALOG_TEXT_H

#include "tables/publisher.h"
#include "trace/catalog.h"

#include <stdio.h>

/* Those with the flag: "process 2", or "each of 3 processes (0, 4-5)". The caller frees. */
char *catalog_name_processes(const struct catalog *catalog, uint64_t flag);

/* What the inputs lack: as notes for people, and as the table "limits" for `diff`. */
void catalog_publish_limits(const struct catalog *catalog, struct publisher *publisher);

/* With `with_processes`, each is listed. */
void catalog_print(const struct catalog *catalog, const char *name, bool with_processes,
                   FILE *stream);

#endif
