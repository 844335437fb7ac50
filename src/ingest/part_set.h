/* Shares out the last step in making the parts of a new store. */
#pragma once

#include "base/text.h"
#include "team/team.h"

/* Leaves the part with this number at `path`, as one of the set. */
typedef bool part_maker(const void *context, size_t number, const char *set, const char *path,
                        struct error *error);

/* Collective. Names a new set, has one rank make each part, and appends all their paths. */
bool part_set_make(const char *folder, size_t parts, part_maker *make, const void *context,
                   const struct team *team, struct text_list *paths, struct error *error);
