#include "trace/load_map.h"

uint64_t load_map_find(const struct mapping_row *mappings, size_t count, uint64_t address,
                       bool is_code)
{
    uint64_t found = MAPPING_NONE;
    uint64_t guess = MAPPING_NONE;
    for (size_t i = 0; i < count; i++) {
        const struct mapping_row *mapping = &mappings[i];
        if (!mapping_holds(mapping, address))
            continue;
        if (mapping->flags & MAPPING_GUESSED) {
            if (guess == MAPPING_NONE || mapping->start >= mappings[guess].start)
                guess = i;
        } else if (found == MAPPING_NONE) {
            found = i;
        } else if (mappings_conflict(mapping, &mappings[found])) {
            return MAPPING_AMBIGUOUS;
        }
    }
    return found == MAPPING_NONE && is_code ? guess : found;
}
