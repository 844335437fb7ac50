/* Where the rows of a store's tables come from. */
#pragma once

#include "trace/catalog.h"

struct row_source {
    const struct catalog *catalog;
    void *reader;
    struct error *error;
    /* Returns rows for the caller to free. After a failure, all streams end early. */
    void *(*read)(void *reader, uint32_t part, enum trace_table table, uint64_t first, size_t count,
                  struct error *error);
};
