/* The chunks of versions 1 and 2, which kept a block id for each execution and a difference for
 * each access. They are encoded anew as they are read, so nothing else knows of them.
 * Private to this folder. */
#pragma once

#include "chunk/tracks.h"
#include "store/h5_table.h"

struct old_chunks;

/* `tables` are the part's, by enum trace_table. This opens that of the chunks, and stays their only
 * reader. It needs old_chunks_close even after a failure. */
struct old_chunks *old_chunks_open(struct h5_file *file, struct h5_table *tables,
                                   struct error *error);

/* Accepts NULL. */
void old_chunks_close(struct old_chunks *old);

/* The rows say nothing of tracks. */
bool old_chunks_read_rows(struct old_chunks *old, uint64_t first, size_t count,
                          struct chunk_row *rows, struct error *error);

bool old_chunks_read(struct old_chunks *old, uint64_t chunk, struct track_range wanted,
                     struct chunk_tracks *tracks, struct error *error);
