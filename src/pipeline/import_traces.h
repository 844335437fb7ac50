/* The parallel import: each rank converts a slice of the traces into one store part. */
#ifndef HPCMEM_PIPELINE_IMPORT_TRACES_H
#define HPCMEM_PIPELINE_IMPORT_TRACES_H

#include "pipeline/inputs.h"

/* Collective. Writes the parts into an existing folder, and appends their paths to `parts`. */
bool import_traces(const struct trace_files *traces, const char *folder, struct job *job,
                   const struct team *team, struct text_list *parts, struct error *error);

#endif
