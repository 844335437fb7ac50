/* The folder that a command writes: a result or a store. */
#pragma once

#include "commands/request.h"
#include "ingest/inputs.h"
#include "system/staging.h"

enum destination_kind { DESTINATION_RESULT, DESTINATION_STORE };

/* Where a result's inputs are imported to, inside the unfinished result. */
#define IMPORT_FOLDER "store"

struct destination {
    struct staging staging; /* on rank 0 */
    char *path;             /* where every rank writes, until the commit */
    char *hidden;           /* the folder around that */
    enum destination_kind kind;
    bool replaces;
    bool imports;
};

/* Whether a folder holds nothing but what is named like store parts. An empty one does. */
bool folder_is_store(const char *folder);

/* Whether hpcmem wrote a file that is named like a part. It may be damaged. */
bool is_own_part(const char *path);

/* Collective. Refuses an existing folder unless the job forces it and it is of the same kind.
 * Needs destination_end even after a failure; a zeroed destination is accepted there too. */
bool destination_begin(struct destination *destination, const char *target,
                       enum destination_kind kind, const struct request *request,
                       const struct inputs *inputs, const struct team *team, struct error *error);

/* Collective. Puts the folder in place unless any rank has an error. */
bool destination_commit(struct destination *destination, const struct team *team,
                        struct error *error);

/* After an interruption, what was imported stays for the next job. */
void destination_end(struct destination *destination, bool was_interrupted);
