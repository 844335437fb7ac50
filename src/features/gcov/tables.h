/* The tables that the coverage analysis leaves for the driver and the writers. */
#ifndef HPCMEM_FEATURES_GCOV_TABLES_H
#define HPCMEM_FEATURES_GCOV_TABLES_H

/* "coverage", "functions", "branches", "call_sites", "indirect_sites" and "loop_sites" start so. */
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

#endif
