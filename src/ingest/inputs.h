/* Finds the files that the command line means, and recognises them by content. */
#pragma once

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

/* Collective. Writes the parts into an existing folder, and appends their paths to `paths`.
 * It goes on from what an interrupted import of the same inputs left there. */
bool import_traces(const struct trace_files *traces, const char *folder,
                   const struct ingest *ingest, struct text_list *paths, struct error *error);
