/* Reads the catalog of the parts of one or more stores. */
#pragma once

#include "tables/publisher.h"
#include "trace/catalog.h"

/* Collective. Ranks share out the parts' headers, so that none opens them all.
 * The first `doubted` parts are read whole, and left out if they are damaged or have gaps between
 * them. The catalog needs catalog_free even after a failure. */
bool catalog_read(struct catalog *catalog, const struct text_list *parts, size_t doubted,
                  const struct team *team, struct error *error);
