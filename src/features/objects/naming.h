/* Names data objects, and sums their cost by loop. */
#pragma once

#include "driver/result.h"
#include "features/objects/tables.h"

/* `object` is a row of OBJECT_COLUMNS. The caller frees the name. */
char *object_name(const struct result *result, const uint64_t *object);

/* The name as it stands in a sentence, such as "the array allocated at a.c:3". The caller frees. */
char *object_phrase(const struct result *result, const uint64_t *object);

/* Adds the tables "objects", "object_loops" and "object_uses". */
void result_add_objects(struct result *result);
