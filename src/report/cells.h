/* Values as text. Every `char *` result is the caller's to free. */
#pragma once

#include "driver/result.h"
#include "report/piece.h"

enum audience {
    FOR_PROGRAMS, /* exact */
    FOR_PEOPLE,   /* grouped digits, units, base names */
};

bool column_is_text(const struct column *column);
char *table_cell_text(const struct result *result, const struct table *schema, const uint64_t *row,
                      size_t column, enum audience audience);

/* For a column that is no text. */
struct short_text number_cell_text(const struct column *column, uint64_t cell,
                                   enum audience audience);

struct short_text metric_cell_text(const struct result *result, const struct metric *metric,
                                   uint64_t cell, enum audience audience);

/* A comma, and that text for programs. */
void piece_add_cell(struct piece *piece, const struct result *result, const struct metric *metric,
                    uint64_t cell);
