/* The lines that a batch stores to, without most repeats. */
#pragma once

#include "features/cache/model/site_accounts.h"

struct written_line {
    uint64_t line;
    uint32_t account;
};

struct streamed_bytes {
    uint64_t bytes;
    uint32_t account;
};

/* Set `line_bits`, and zero the rest. */
struct written_lines {
    unsigned line_bits;
    struct site_accounts accounts;
    ARRAY(struct written_line) lines;
    ARRAY(struct streamed_bytes) streamed; /* past the caches */
    struct u32_array stores;
};

void written_lines_list(struct written_lines *written, const struct code *code,
                        const struct batch *batch);
void written_lines_free(struct written_lines *written);
