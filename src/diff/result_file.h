/* The functions, loops and totals of a result, from its experiment.csv. That file needs no binary,
 * so it still serves after a rebuild. Some tables beside it add the advice, and say how the numbers
 * came about. */
#pragma once

#include "base/string_pool.h"
#include "diff/result_tables.h"

enum item_kind { ITEM_PROGRAM, ITEM_FUNCTION, ITEM_LOOP };

/* A function has the cost of its loops, and a loop that of its own lines only. Inlined code counts
 * for the function or loop that holds it. */
struct item {
    enum item_kind kind;
    uint32_t parent; /* of a loop: the nearest loop or function */
    const char *module;
    const char *file;
    const char *function;
    uint32_t line;
    uint32_t end_line;
};

struct result_file {
    char *path;
    struct result_tables tables;
    struct text_list metrics;
    bool *is_additive;         /* by metric */
    ARRAY(struct item) items;  /* the program, and then parents before children */
    ARRAY(long double) values; /* by item and metric; NaN where empty. Holds any count exactly */
    struct string_pool texts;
};

/* Takes a result's folder or its experiment.csv. Needs result_file_free even after a failure. */
bool result_file_read(const char *path, struct result_file *result, struct error *error);
void result_file_free(struct result_file *result);

static inline long double *item_values(const struct result_file *result, size_t item)
{
    return result->values.items + item * result->metrics.count;
}
