/* The tables of a merged gcov profile. */
#pragma once

#include "features/gcov/covered_object.h"

/* For rank 0, which has the merged counters. The .gcda files are those of `written`. */
void coverage_publish_tables(struct covered_object *objects, size_t count, enum merging written,
                             struct publisher *publisher);
