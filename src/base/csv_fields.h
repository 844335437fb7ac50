/* The fields of one row of CSV. */
#pragma once

#include "base/array.h"

/* They point into the row's text. */
struct csv_fields {
    ARRAY_FIELDS(char *);
};

/* Splits in place. False if a quote stays open or text follows one. */
bool csv_split(char *text, char separator, struct csv_fields *fields);

/* Whether a quoted field is open after this line, so that the row goes on. */
bool csv_has_open_quote(const char *line, bool was_open);
