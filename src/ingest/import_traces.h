/* The parallel import: each rank converts a slice of the inputs into store parts. */
#pragma once

#include "import/importer.h"
#include "ingest/ingest.h"

/* Collective. Writes the parts into an existing folder, and appends their paths to `paths`.
 * It goes on from what an interrupted import of the same inputs left there. */
bool import_traces(const struct trace_files *traces, const char *folder,
                   const struct ingest *ingest, struct text_list *paths, struct error *error);
