/* The store part that one `record` writes, and its way to its final name. */
#pragma once

#include "store/trace_part.h"
#include "system/staging.h"

struct recorded_part {
    struct trace_part *file;
    struct staging staging; /* its folder can take other files until the end */
    bool replaces;
    bool is_in_place;
    struct error failure; /* in writing */
};

struct part_identity {
    const char *set;
    uint64_t number;
    uint64_t parts;
};

/* The part must be zeroed, and needs recorded_part_end even after a failure. */
bool recorded_part_begin(struct recorded_part *part, const char *target,
                         struct part_identity identity, bool replaces, struct error *error);

/* For a tracer that can make the tables stand on their own at any time. The first call comes before
 * the program starts. The others put the part under its name, where it outlasts a kill. */
bool recorded_part_begin_checkpoints(struct recorded_part *part, struct error *error);
void recorded_part_checkpoint(struct recorded_part *part);

/* Completes the part, or removes it if `error` is set. One that failed after a checkpoint stays,
 * and is only worth a warning. */
bool recorded_part_end(struct recorded_part *part, struct error *error);

/* Moves a part to another file system. */
bool recorded_part_move(const char *source, const char *target, bool replaces, struct error *error);
