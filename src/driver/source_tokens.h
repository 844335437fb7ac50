/* The tokens of a result's sources, which are read when they are first needed. */
#pragma once

#include "driver/result.h"
#include "source/tokens.h"

/* Start with the first member set. */
struct source_tokens {
    const struct result *result;
    struct tokens *files; /* by source, and one more that stays empty */
    bool *is_read;
};

/* There are none for a file that was not found, or was edited after the build. */
const struct tokens *source_tokens_of(struct source_tokens *sources, const char *name);
void source_tokens_free(struct source_tokens *sources);
