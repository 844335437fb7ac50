/* The parallel import: each rank converts a slice of the inputs into store parts. */
#ifndef HPCMEM_INGEST_IMPORT_TRACES_H
#define HPCMEM_INGEST_IMPORT_TRACES_H

#include "import/importer.h"
#include "ingest/ingest.h"

/* Collective. Writes the parts into an existing folder, and appends their paths to `paths`.
 * It goes on from what an interrupted import of the same inputs left there. */
bool import_traces(const struct trace_files *traces, const char *folder,
                   const struct ingest *ingest, struct text_list *paths, struct error *error);

#endif
