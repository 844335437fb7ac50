/* Shares out the pieces of the inputs that no finished part holds. */
#pragma once

#include "ingest/import_parts.h"
#include "ingest/ingest.h"

/* What every rank knows of the inputs. The arrays are by file. */
struct import_inputs {
    const struct trace_files *files;
    uint64_t *first_pieces; /* with one more for the end */
    uint64_t *ranks;        /* of the traced processes */
    bool keeps_files_whole;
    char **damage; /* why --keep-going leaves a file out, or NULL */
};

/* Some pieces of one file, by their numbers within it. */
struct assignment {
    uint64_t file;
    uint64_t first_piece;
    uint64_t end_piece;
    uint64_t work;
};

struct import_plan {
    ARRAY(struct assignment) assignments; /* this rank's, in order */
    uint64_t work;                        /* likewise */
    uint64_t total_work;
};

/* Needs import_inputs_free even after a failure. */
bool import_inputs_create(struct import_inputs *inputs, const struct trace_files *files,
                          const struct ingest *ingest, struct error *error);
void import_inputs_free(struct import_inputs *inputs);

/* Collective. A hash of everything that shapes the parts. */
uint64_t import_fingerprint(const struct import_inputs *inputs, const struct ingest *ingest);

/* The caller frees `assignments.items`. */
struct import_plan import_plan_make(const struct import_inputs *inputs,
                                    const struct import_parts *parts);
