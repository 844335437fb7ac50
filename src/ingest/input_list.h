/* Expands folders and @FILE lists into the files and sets that might be inputs. */
#pragma once

#include "import/importer.h"

/* For a file whose importer is yet to be found. */
#define PROBED_NOT_YET (NO_VALUE - 2)

struct candidate {
    const char *path;
    const char *named; /* what the user wrote: the path itself, or a folder above it */
    uint64_t importer; /* of a set; otherwise PROBED_NOT_YET or PROBED_PIPE */
};

/* Packs the candidates, each file once. */
bool input_list_expand(const struct text_list *given, const struct importers *importers,
                       struct buffer *packed, struct error *error);

/* Its strings point into the buffer. */
struct candidate candidate_unpack(struct unpacker *unpacker);
