/* Data objects as the programmer knows them. The scan tells heap blocks apart by their call paths;
 * those that turn out to be one variable of one statement are one object here. */
#pragma once

#include "features/objects/origins.h"
#include "features/objects/tables.h"

struct data_object {
    uint64_t columns[OBJECT_WIDTH]; /* of one of the scan's objects that it stands for */
    const char *name;
    const char *variable; /* empty if it is unknown */
    uint64_t module;
    uint64_t size; /* on the heap, of its largest block */

    /* Of the heap only. */
    uint64_t allocations;
    uint64_t renewals;
    const char *file; /* NULL if it is unknown */
    uint32_t line;
    uint32_t function;
    bool is_internal; /* to a library */
};

struct data_objects {
    ARRAY_FIELDS(struct data_object);
    const struct result *result;
    struct source_tokens sources;
    struct string_pool texts;
    struct pair_map numbers; /* by the scan's columns, plus 1 */
    struct pair_map by_origin;
};

struct data_objects data_objects_create(const struct result *result);
void data_objects_free(struct data_objects *objects);

/* For a row of OBJECT_COLUMNS. It may add an item, and so move the others. */
uint32_t data_objects_number(struct data_objects *objects, const uint64_t *columns);

static inline const struct data_object *data_objects_find(struct data_objects *objects,
                                                          const uint64_t *columns)
{
    uint32_t number = data_objects_number(objects, columns);
    return &objects->items[number];
}

/* As it stands in a sentence, such as "the heap data allocated at a.c:3". The caller frees. */
char *object_phrase(const struct data_object *object);
