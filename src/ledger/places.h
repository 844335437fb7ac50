/* Scopes that an input names itself, as opposed to those that are found from addresses.
 *
 * A place's key is a hash of its description, so ranks agree on keys without a word. The key stands
 * where an instruction's address would, in a module of its own. */
#pragma once

#include "tables/publisher.h"
#include "trace/unit_format.h"

enum place_kind {
    PLACE_FUNCTION,
    PLACE_LOOP,
    PLACE_LINE,
    PLACE_PHASE,
    PLACE_INLINE,
    PLACE_KIND_COUNT
};

/* NULL stands for an empty string. */
struct place {
    uint64_t key;
    uint64_t parent; /* a key; 0 at the top */
    enum place_kind kind;
    uint32_t depth;
    const char *module; /* of a function */
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t end_line; /* not part of its identity */
    uint32_t ordinal;  /* tells apart loops on one line */
};

/* Zeroed places are empty. */
struct places {
    ARRAY_FIELDS(struct place);
    struct pair_map numbers;
    struct string_pool texts;
};

/* Sets the key and the depth, and returns the key. The parent must have been added. */
uint64_t places_add(struct places *places, struct place place);

/* Collective. Publishes all ranks' places as belonging to `module`, parents first. */
void places_publish(struct places *places, uint32_t module, struct publisher *publisher);

void places_free(struct places *places);
