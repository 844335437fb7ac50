/* What a named table holds, and where it is shown. */
#pragma once

#include "tables/table.h"

enum table_flag {
    TABLE_INTERNAL = 1 << 0,    /* the driver's input; every other table goes to tables/NAME.csv */
    TABLE_REQUIRED = 1 << 1,    /* in every profile */
    TABLE_HAS_METRICS = 1 << 2, /* a column for each measured metric follows the declared ones */
    TABLE_ON_PAGE = 1 << 3,     /* report.html lists it, unless a page.js draws it */

    /* The summary shows its first rows: at the top, after the hottest code, or at the end. */
    TABLE_LEADS = 1 << 4,
    TABLE_FOLLOWS_CODE = 1 << 5,
    TABLE_IN_SUMMARY = 1 << 6,
};

/* A maker may add to the title and the columns. experiment.txt shows each table that has a title.
 */
struct table_spec {
    const char *name;
    const char *title;
    const char *columns; /* see table.h */
    unsigned flags;
};

struct table_specs {
    ARRAY_FIELDS(struct table_spec);
};

static inline struct table table_from(const struct table_spec *spec)
{
    return table_create(spec->name, spec->title, spec->columns);
}
