/* Tells which of several overlapping modules ran, by the instruction bytes in a trace.
 *
 * drmemtrace's load map gives no times, so modules overlap once a library has been closed and
 * another opened in its place. */
#pragma once

#include "import/trace_builder.h"
#include "system/path_rules.h"

struct overlap_judge;

/* NULL if the builder's modules do not overlap. Otherwise it serves the builder until freed. */
struct overlap_judge *overlap_judge_create(struct trace_builder *builder, struct path_rules *rules);

/* Notes that the instruction at `address` has these bytes. */
void overlap_judge_observe(struct overlap_judge *judge, uint64_t address, const uint8_t *bytes,
                           size_t size);

/* Both accept NULL. */
void overlap_judge_forget(struct overlap_judge *judge);
void overlap_judge_free(struct overlap_judge *judge);
