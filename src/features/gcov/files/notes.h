/* A .gcno file: the flow graph and the lines of each function of one object file. */
#pragma once

#include "base/string_pool.h"
#include "features/gcov/files/file.h"

enum { GCOV_ENTRY_BLOCK, GCOV_EXIT_BLOCK };

enum gcov_arc_flag { ARC_ON_TREE = 1, ARC_FAKE = 2, ARC_FALLS_THROUGH = 4 };

struct gcov_arc {
    uint32_t source;
    uint32_t target;
    uint32_t flags;
    uint32_t counter; /* NO_INDEX for an arc on the spanning tree, which has none */
};

struct gcov_line {
    const char *file;
    uint32_t number;
    uint32_t block;
    bool is_attached; /* the line's count and branches come from such blocks */
    bool is_last;     /* in its block, so it holds the block's jump */
};

struct gcov_function {
    struct gcov_identity identity;
    const char *symbol;
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t end_line;
    bool is_artificial;

    uint32_t blocks;
    uint32_t counters;
    ARRAY(struct gcov_arc) arcs; /* by source, then target */
    uint32_t *first_arc;         /* by block, and one past the end */
    ARRAY(struct gcov_line) lines;
};

/* Within one, equal strings are equal pointers. */
struct gcov_notes {
    struct gcov_header header;
    uint64_t key; /* a hash of the content, which a rebuild of the same source keeps */
    ARRAY(struct gcov_function) functions;
    struct pair_map by_ident;
    struct string_pool texts;
};

/* The notes need gcov_notes_free even after a failure. */
bool gcov_notes_read(struct gcov_notes *notes, const uint8_t *bytes, size_t size,
                     struct error *error);
void gcov_notes_free(struct gcov_notes *notes);

/* The function's index, or NO_INDEX if none has this ident and these checksums. A .gcda file
 * mostly has the functions in the same order, so the index there is a good guess. */
uint32_t gcov_notes_find(const struct gcov_notes *notes, struct gcov_identity identity,
                         size_t guess);
