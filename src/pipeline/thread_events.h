/* Reads the clocks and the heap events of a process, from all of its segments in any part. */
#ifndef HPCMEM_PIPELINE_THREAD_EVENTS_H
#define HPCMEM_PIPELINE_THREAD_EVENTS_H

#include "model/heap_history.h"
#include "pipeline/chunk_reader.h"

/* Both replace the history. The second leaves it without changes. */
bool heap_history_read(struct heap_history *history, struct chunk_reader *reader, uint32_t process,
                       struct error *error);
bool thread_clocks_read(struct heap_history *history, struct chunk_reader *reader, uint32_t process,
                        struct error *error);

#endif
