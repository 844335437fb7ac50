/* The tables of the feature. */
#pragma once

#include "tables/table_spec.h"

/* The scan leaves the listings and the merged files, and the driver adds the rest. */
enum listing {
    LIST_LINES,
    LIST_FUNCTIONS,
    LIST_BRANCHES,
    LIST_CALLS,
    LIST_INDIRECT,
    LIST_LOOPS,
    LISTING_COUNT
};
enum { GCDA_FILES = LISTING_COUNT, GCDA_WORDS, HOT_LOOPS, HOT_CALLS, INLINING };
extern const struct table_spec gcov_tables[];

#define PLACED_COUNT_COLUMNS "file:file line:id function:text count"

/* Every listing starts so. */
enum {
    COVERED_FILE,
    COVERED_LINE,
    COVERED_FUNCTION,
    COVERED_COUNT,
    COVERED_SYMBOL,
    COVERED_WIDTH,
};

enum { BRANCH_NUMBER = COVERED_WIDTH, BRANCH_WAY, BRANCH_REACHED, BRANCH_WIDTH };
enum { CALL_NUMBER = COVERED_WIDTH, CALL_WIDTH };
enum { INDIRECT_NUMBER = COVERED_WIDTH, INDIRECT_CALLEE, INDIRECT_WIDTH };
enum { LOOP_NUMBER = COVERED_WIDTH, LOOP_ENTRIES, LOOP_WIDTH };

/* "gcda_files": the merged files, whose bytes follow each other in "gcda_words", each padded. */
enum { GCDA_NAME, GCDA_SIZE, GCDA_WIDTH };
