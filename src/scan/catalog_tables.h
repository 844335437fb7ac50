/* What a profile says of its inputs. */
#pragma once

#include "tables/publisher.h"
#include "trace/catalog.h"

/* The tables "modules" and "processes", and what the inputs lack: as notes for people, and as the
 * table "limits" for `diff`. */
void catalog_publish(const struct catalog *catalog, struct publisher *publisher);
