/* The functions, loops and totals of a result, from its experiment.csv. That file needs no binary,
 * so it still serves after a rebuild. Some tables beside it add the advice, and say how the numbers
 * came about. */
#pragma once

#include "base/string_pool.h"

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

/* The columns of tables/settings.csv, and of tables/limits.csv. */
enum { SETTING_OPTION, SETTING_VALUE, SETTING_WIDTH };
enum { LIMIT_NAME, LIMIT_ENDS_EARLY, LIMIT_NOTE, LIMIT_WIDTH };

/* Likewise of tables/totals.csv, tables/advice.csv and tables/loop_traffic.csv. */
enum { SUM_NAME, SUM_VALUE, SUM_WIDTH };

enum {
    FOUND_ORDER,
    FOUND_KIND,
    FOUND_FILE,
    FOUND_LINE,
    FOUND_END_LINE,
    FOUND_FUNCTION,
    FOUND_OBJECT,
    FOUND_SHARE,
    FOUND_WIDTH = FOUND_SHARE + 5
};

enum {
    TRAFFIC_FILE,
    TRAFFIC_LINE,
    TRAFFIC_SHARE = TRAFFIC_LINE + 3,
    TRAFFIC_ITERATIONS,
    TRAFFIC_BYTES,
    TRAFFIC_LEVELS = 4,
    TRAFFIC_WIDTH = TRAFFIC_BYTES + TRAFFIC_LEVELS
};

/* A file of the result's tables/ folder. */
struct result_table {
    bool exists;
    struct text_list cells; /* row by row, without the header */
};

struct result_file {
    char *path;
    struct result_table settings;
    struct result_table limits;
    struct result_table totals;
    struct result_table advice;
    struct result_table traffic;
    struct text_list metrics;
    bool *is_additive;         /* by metric */
    ARRAY(struct item) items;  /* the program, and then parents before children */
    ARRAY(long double) values; /* by item and metric; NaN where empty. Holds any count exactly */
    struct string_pool texts;
};

/* Takes a result's folder or its experiment.csv. Needs result_file_free even after a failure. */
bool result_file_read(const char *path, struct result_file *result, struct error *error);
void result_file_free(struct result_file *result);

bool result_file_has_limit(const struct result_file *result, const char *name);

static inline long double *item_values(const struct result_file *result, size_t item)
{
    return result->values.items + item * result->metrics.count;
}
