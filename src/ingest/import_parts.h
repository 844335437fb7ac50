/* The finished parts of an import that is under way.
 *
 * The pieces of all inputs are numbered through. A part holds a stretch of them, and says which. So
 * any later team can tell what is left to do. Only at the end do the parts become one set. */
#pragma once

#include "store/trace_part.h"
#include "team/team.h"

struct finished_part {
    uint64_t first_piece;
    uint64_t end_piece;
    uint64_t segments;
};

struct finished_parts {
    ARRAY_FIELDS(struct finished_part);
};

struct import_parts {
    const char *folder;
    uint64_t fingerprint; /* of the inputs and the options */
    const struct team *team;
    struct finished_parts all;  /* in order, and the same on every rank */
    struct finished_parts mine; /* not yet shared */
};

/* Collective. Takes over the parts that the folder has of the same import, and removes the rest. */
void import_parts_survey(struct import_parts *parts);

struct trace_part *import_parts_begin(const struct import_parts *parts, uint64_t first_piece,
                                      struct error *error);

/* Closes the part. With the error set, it is removed. */
bool import_parts_end(struct import_parts *parts, struct trace_part *part,
                      struct finished_part content, struct error *error);

/* Closes and removes a part that does not hold all that it should. */
void import_parts_give_up(const struct import_parts *parts, struct trace_part *part,
                          uint64_t first_piece);

/* Collective. Adds what each rank has finished to `all`. */
void import_parts_share(struct import_parts *parts);

/* Every rank calls it alike. Removes the parts that hold any of these pieces. */
void import_parts_discard(struct import_parts *parts, uint64_t first_piece, uint64_t end_piece);

/* Collective. Makes the parts a store, and appends their paths. */
bool import_parts_seal(const struct import_parts *parts, struct text_list *paths,
                       struct error *error);

void import_parts_free(struct import_parts *parts);
