/* Names data objects, and sums their cost by loop. */
#ifndef HPCMEM_FEATURES_OBJECTS_NAMING_H
#define HPCMEM_FEATURES_OBJECTS_NAMING_H

#include "driver/result.h"
#include "features/objects/columns.h"

/* `object` is a row of OBJECT_COLUMNS. The caller frees the name. */
char *object_name(const struct result *result, const uint64_t *object);

/* The name as it stands in a sentence, such as "the array allocated at a.c:3". The caller frees. */
char *object_phrase(const struct result *result, const uint64_t *object);

/* What the findings need: an object, then one loop's use of it. */
enum {
    USE_SCOPE = OBJECT_WIDTH, /* the innermost loop, or else the function */
    USE_ACCESSES,
    USE_MISSES,
    USE_WIDTH
};

/* Adds the tables "objects" and "object_loops", and returns all uses, object by object.
 * Without the objects analysis, adds nothing and returns no rows. */
struct table result_add_objects(struct result *result, struct error *error);

#endif
