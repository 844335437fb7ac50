/* The tables and notes of a merged gcov profile. */
#pragma once

#include "features/gcov/covered_object.h"

/* For rank 0, which has the merged counters. The .gcda files are those of `written`. */
void coverage_publish_tables(struct covered_object *objects, size_t count, enum merging written,
                             struct publisher *publisher);

/* Names the ranks below the highest that have no set. */
void coverage_note_missing_ranks(const struct catalog *catalog, struct publisher *publisher);

/* Names a set that lacks some of the `objects` that have data. `files` is by process. */
void coverage_note_partial_sets(const struct catalog *catalog, const uint64_t *files,
                                uint64_t objects, struct publisher *publisher);
