/* The files of a result's tables/ folder that a comparison reads. */
#pragma once

#include "base/error.h"
#include "base/text.h"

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

struct result_table {
    bool exists;
    struct text_list cells; /* row by row, without the header */
};

struct result_tables {
    struct result_table settings;
    struct result_table limits;
    struct result_table totals;
    struct result_table advice;
    struct result_table traffic;
};

/* A cell of a column of numbers is then empty, or has digits and at most a point. */
bool result_tables_read(const char *folder, struct result_tables *tables, struct error *error);
void result_tables_free(struct result_tables *tables);

bool result_tables_have_limit(const struct result_tables *tables, const char *name);
