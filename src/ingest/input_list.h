/* Expands folders and @FILE lists into the files that might be inputs. */
#ifndef HPCMEM_INGEST_INPUT_LIST_H
#define HPCMEM_INGEST_INPUT_LIST_H

#include "base/buffer.h"
#include "base/text.h"

enum candidate_kind { CANDIDATE_FILE, CANDIDATE_PIPE, CANDIDATE_GCOV_SET };

struct candidate {
    const char *path;
    const char *named; /* what the user wrote: the path itself, or a folder above it */
    enum candidate_kind kind;
};

/* Packs the candidates, each file once. */
bool input_list_expand(const struct text_list *given, struct buffer *packed, struct error *error);

/* Its strings point into the buffer. */
struct candidate candidate_unpack(struct unpacker *unpacker);

#endif
