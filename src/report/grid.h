/* Aligned columns of text. Fill it row by row, header first. */
#pragma once

#include "base/text.h"

#include <stdio.h>

struct grid_column {
    bool is_text; /* aligned left, unlike numbers */
    size_t width;
};

/* A zeroed grid is empty. */
struct grid {
    ARRAY(struct grid_column) columns;
    struct text_list cells;
};

void grid_add_column(struct grid *grid, const char *heading, bool is_text);
void grid_add(struct grid *grid, const char *cell);

/* Adds an allocated cell and takes it over. */
void grid_take(struct grid *grid, char *cell);

/* Prints the grid unless the stream is NULL, and frees it. Columns with nothing below the heading
 * are left out. */
void grid_print(struct grid *grid, FILE *stream);
