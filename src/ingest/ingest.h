/* The first stage finds the inputs, and imports those that are no stores yet. */
#pragma once

#include "import/importer.h"

struct ingest_settings {
    char *rank_pattern; /* NULL if not given */
    bool keeps_going;
};

struct ingest {
    const struct text_list *operands;
    struct ingest_settings settings;
    bool keeps_files_whole;  /* so that chunks do not depend on the number of ranks */
    uint64_t options_digest; /* of all that shape an import, the importers' own included */
    struct importers importers;
    struct path_rules *rules;
    struct verbosity verbosity;
    const struct team *team;
};
