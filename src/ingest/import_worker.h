/* Converts one rank's assignments into parts. */
#pragma once

#include "ingest/import_plan.h"

/* With --keep-going, a damaged input is no failure: its file's number and the message are packed
 * into `damage`, and the part that was being written is given up. After a signal, it returns with
 * what it could finish. */
bool import_assignments(const struct import_plan *plan, const struct import_inputs *inputs,
                        struct import_parts *parts, const struct ingest *ingest,
                        struct progress *progress, struct buffer *damage, struct error *error);
