/* Writes a store of an earlier version anew, in today's. */
#pragma once

#include "team/team.h"
#include "trace/catalog.h"

/* Whether the catalog is that of one store, of an earlier version. If not, the error says so. */
bool store_is_convertible(const struct catalog *catalog, struct error *error);

/* Collective. Appends the paths of the new parts. */
bool store_convert(const struct catalog *catalog, const char *folder, const struct team *team,
                   struct text_list *paths, struct error *error);
