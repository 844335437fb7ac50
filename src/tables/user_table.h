/* A user's own table, row by row, whether it comes from CSV or from HDF5 columns. */
#pragma once

#include "base/text.h"

struct user_cell {
    const char *text; /* NULL where the file holds a whole number that is not negative */
    uint64_t number;
    bool may_be_rounded; /* its floating-point type cannot hold every whole number of that size */
};

struct user_table {
    struct text_list names;
    void *context;
    /* Fills a cell for each name, valid until the next call. False at the end and on failure. */
    bool (*next_row)(void *context, struct user_cell *cells, struct error *error);
    /* Names the file and the latest row, for a message. The caller frees the text. */
    char *(*name_row)(const void *context);
    bool has_decimal_points; /* so a point never groups thousands */
};
