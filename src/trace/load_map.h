/* Which module holds an address. */
#pragma once

#include "trace/trace_format.h"

static inline bool mapping_holds(const struct mapping_row *mapping, uint64_t address)
{
    return mapping->start <= address && address < mapping->end;
}

/* Whether they put different things at one address. */
static inline bool mappings_conflict(const struct mapping_row *a, const struct mapping_row *b)
{
    return a->start < b->end && b->start < a->end && (a->path != b->path || a->bias != b->bias);
}

/* The index of the mapping that holds `address`, MAPPING_NONE, or MAPPING_AMBIGUOUS where
 * different modules overlap. Guessed mappings serve only for code, and only when no other does. */
uint64_t load_map_find(const struct mapping_row *mappings, size_t count, uint64_t address,
                       bool is_code);
