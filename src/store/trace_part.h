/* One HDF5 file of a trace store. hdf5-schemas/trace-store.md specifies it. */
#pragma once

#include "chunk/tracks.h"
#include "trace/part_header.h"

#define TRACE_PART_KIND "hpcmem trace"

enum { TRACE_PART_VERSION = 3 };

struct trace_part;

/* The caller frees the result. */
char *trace_part_path(const char *store, uint64_t part);

/* A random name for a new set. The caller frees it. */
char *trace_set_name(void);

/* Failures while writing, those of closing included, go to `error`. */
struct trace_part *trace_part_create(const char *path, struct error *error);
struct trace_sink trace_part_sink(struct trace_part *part);
bool trace_part_write_failed(const struct trace_part *part);

/* For a part that is to survive its writer. From its first checkpoint on, it opens with the rows
 * that it had at its latest, which must stand on their own. It gets its set and its machine before
 * that. */
void trace_part_name_set(struct trace_part *part, const char *set, uint64_t number, uint64_t parts);
void trace_part_name_machine(struct trace_part *part, const char *machine);
void trace_part_checkpoint(struct trace_part *part);

/* Of a part that is being written: its size so far, and the path to which it has been moved. */
uint64_t trace_part_bytes(const struct trace_part *part);
void trace_part_set_path(struct trace_part *part, const char *path);

/* A writer's note of what the part holds. It reads as empty unless the part is complete. The
 * caller frees it. */
void trace_part_write_origin(struct trace_part *part, const char *origin);
char *trace_part_read_origin(const char *path);

/* A closed part cannot be analyzed before this. */
bool trace_part_join_set(const char *path, const char *set, uint64_t part, uint64_t parts,
                         struct error *error);

struct trace_part *trace_part_open(const char *path, struct error *error);

/* Quicker, for a part whose header was read: a table is opened and checked when it is first read.
 * Not for trace_part_read_header and trace_part_count_rows. */
struct trace_part *trace_part_open_again(const char *path, struct error *error);

/* Marks a written part complete unless its error is set. Accepts NULL. */
void trace_part_close(struct trace_part *part);

/* The header needs part_header_free even after a failure. */
bool trace_part_read_header(struct trace_part *part, struct part_header *header,
                            struct error *error);

size_t trace_row_size(enum trace_table table);
uint64_t trace_part_count_rows(const struct trace_part *part, enum trace_table table);

/* Returns an array that the caller frees. After a failure it holds zeros. */
void *trace_part_read_rows(struct trace_part *part, enum trace_table table, uint64_t first,
                           size_t count, struct error *error);
/* The same into the caller's array. */
bool trace_part_copy_rows(struct trace_part *part, enum trace_table table, uint64_t first,
                          size_t count, void *rows, struct error *error);
void *trace_part_read_table(struct trace_part *part, enum trace_table table, size_t *count,
                            struct error *error);

/* Reads some of a chunk's tracks, and checks their checksums. */
bool trace_part_read_chunk(struct trace_part *part, uint64_t chunk, const struct chunk_row *row,
                           struct track_range wanted, struct chunk_tracks *tracks,
                           struct error *error);

/* These read every row, of one table or of all tables and chunks, and check the checksums. */
bool trace_part_verify_table(struct trace_part *part, enum trace_table table, struct error *error);
bool trace_part_verify(struct trace_part *part, struct error *error);

/* Likewise, and passes them all on. */
bool trace_part_copy(struct trace_part *part, const struct trace_sink *copy, struct error *error);

/* Reports rows that passed their checksums but contradict each other. */
bool trace_part_inconsistent(const char *path, const char *what, uint64_t index,
                             struct error *error);
