/* Notes on ranks whose gcov data is lost. A process writes its files only as it exits. */
#ifndef HPCMEM_ANALYSIS_COVERAGE_GAPS_H
#define HPCMEM_ANALYSIS_COVERAGE_GAPS_H

#include "model/results.h"
#include "model/run.h"

/* Names the ranks below the highest that have no set. */
void coverage_note_missing_ranks(const struct run *run, struct results *results);

/* Names a set that lacks some of the `objects` that have data. `files` is by process. */
void coverage_note_partial_sets(const struct run *run, const uint64_t *files, uint64_t objects,
                                struct results *results);

#endif
