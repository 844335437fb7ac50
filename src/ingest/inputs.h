/* Finds the files that the command line means, and recognises them by content. */
#pragma once

#include "import/importer.h"
#include "ingest/ingest.h"

struct inputs {
    struct text_list parts; /* of stores */
    struct trace_files traces;
    char *profile; /* if set, it is the only input */
};

/* Collective. Rank 0 lists the files, and all ranks share the work of opening them.
 * The inputs need inputs_free even after a failure. */
bool inputs_find(struct inputs *inputs, const struct ingest *ingest, struct error *error);
void inputs_free(struct inputs *inputs);

/* Whether the metrics that the inputs give are known without importing them. */
bool inputs_are_plain_traces(const struct inputs *inputs);
