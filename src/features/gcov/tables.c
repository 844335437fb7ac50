#include "features/gcov/tables.h"

#define COVERED_COLUMNS PLACED_COUNT_COLUMNS " symbol:text"

const struct table_spec gcov_tables[] = {
    [LIST_LINES] = {"coverage", "", COVERED_COLUMNS, 0},
    [LIST_FUNCTIONS] = {"functions", "", COVERED_COLUMNS, 0},
    [LIST_BRANCHES] = {"branches", "",
                       COVERED_COLUMNS " branch:id way:label=jump|fallthrough|throw reached", 0},
    [LIST_CALLS] = {"call_sites", "", COVERED_COLUMNS " call:id", TABLE_INTERNAL},
    [LIST_INDIRECT] = {"indirect_sites", "", COVERED_COLUMNS " call:id callee:text",
                       TABLE_INTERNAL},
    [LIST_LOOPS] = {"loop_sites", "", COVERED_COLUMNS " loop:id entries", TABLE_INTERNAL},
    [GCDA_FILES] = {"gcda_files", "", "name:text size:bytes", TABLE_INTERNAL},
    [GCDA_WORDS] = {"gcda_words", "", "word:hex", TABLE_INTERNAL},
    [HOT_LOOPS] = {"loops", "Loops by iterations", PLACED_COUNT_COLUMNS " entries trip_count:real",
                   0},
    [HOT_CALLS] = {"callsites", "Call sites",
                   PLACED_COUNT_COLUMNS " callee:text callee_entries share:real",
                   TABLE_ON_PAGE | TABLE_IN_SUMMARY},
    [INLINING] = {"inlining", "",
                  PLACED_COUNT_COLUMNS " callee:text callee_line:id measured inlined remaining", 0},
    {0},
};
