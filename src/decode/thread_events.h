/* Reads the clocks and the heap events of threads, from their segments in any part. */
#pragma once

#include "decode/chunk_reader.h"
#include "decode/heap_history.h"

/* Reading through it leaves the reader's latest batch valid. */
struct event_source thread_events_source(struct chunk_reader *reader, struct error *error);
