/* The tables of a merged gcov profile. */
#ifndef HPCMEM_ANALYSIS_COVERAGE_TABLES_H
#define HPCMEM_ANALYSIS_COVERAGE_TABLES_H

#include "analysis/covered_object.h"

/* For rank 0, which has the merged counters. The .gcda files are those of `written`. */
void coverage_publish_tables(struct covered_object *objects, size_t count, enum merging written,
                             struct results *results);

#endif
