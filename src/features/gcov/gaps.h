/* Notes on ranks whose gcov data is lost. A process writes its files only as it exits. */
#pragma once

#include "tables/publisher.h"
#include "trace/catalog.h"

/* Names the ranks below the highest that have no set. */
void coverage_note_missing_ranks(const struct catalog *catalog, struct publisher *publisher);

/* Names a set that lacks some of the `objects` that have data. `files` is by process. */
void coverage_note_partial_sets(const struct catalog *catalog, const uint64_t *files,
                                uint64_t objects, struct publisher *publisher);
