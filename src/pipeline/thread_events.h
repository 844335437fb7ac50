/* Reads the clocks and the heap events of threads, from their segments in any part. */
#ifndef HPCMEM_PIPELINE_THREAD_EVENTS_H
#define HPCMEM_PIPELINE_THREAD_EVENTS_H

#include "model/heap_history.h"
#include "pipeline/chunk_reader.h"

/* Reading through it leaves the reader's latest batch valid. */
struct event_source thread_events_source(struct chunk_reader *reader, struct error *error);

#endif
