/* Writes a store of an earlier version anew, in today's. */
#pragma once

#include "team/team.h"
#include "trace/catalog.h"

/* Collective. The catalog is that of one whole store. Appends the paths of the new parts. */
bool store_convert(const struct catalog *catalog, const char *folder, const struct team *team,
                   struct text_list *paths, struct error *error);
