/* The catalog of a run, from its store parts and into the results. */
#ifndef HPCMEM_INGEST_STORE_CATALOG_H
#define HPCMEM_INGEST_STORE_CATALOG_H

#include "tables/publisher.h"
#include "trace/catalog.h"

/* Collective. Ranks share out the parts' headers, so that none opens them all.
 * The first `doubted` parts are read whole, and left out if they are damaged or have gaps between
 * them. The run needs catalog_free even after a failure. */
bool catalog_read(struct catalog *catalog, const struct text_list *parts, size_t doubted,
                  const struct team *team, struct error *error);

/* The tables "modules" and "processes", and notes on what the traces lack. */
void catalog_publish(const struct catalog *catalog, struct publisher *publisher);

#endif
