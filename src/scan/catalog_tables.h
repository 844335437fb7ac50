/* What a profile says of its inputs. */
#ifndef HPCMEM_SCAN_CATALOG_TABLES_H
#define HPCMEM_SCAN_CATALOG_TABLES_H

#include "tables/publisher.h"
#include "trace/catalog.h"

/* The tables "modules" and "processes", and what the inputs lack: as notes for people, and as the
 * table "limits" for `diff`. */
void catalog_publish(const struct catalog *catalog, struct publisher *publisher);

#endif
