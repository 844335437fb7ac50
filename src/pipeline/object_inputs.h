/* What the analyses of data objects need beside the references. */
#ifndef HPCMEM_PIPELINE_OBJECT_INPUTS_H
#define HPCMEM_PIPELINE_OBJECT_INPUTS_H

#include "pipeline/chunk_reader.h"
#include "pipeline/job.h"

/* Collective. Each module's global variables. Ranks share out the binaries. */
struct variables *variables_read(const struct run *run, struct job *job, const struct team *team);

/* Accepts NULL. */
void variables_free(struct variables *variables, const struct run *run);

/* Replaces the history with that of a process, from all of its segments in any part. */
bool heap_history_read(struct heap_history *history, struct chunk_reader *reader, uint32_t process,
                       struct error *error);

#endif
