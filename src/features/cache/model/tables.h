/* The tables of the model. */
#pragma once

#include "tables/table_spec.h"

enum { MODEL_TIMELINE, MODEL_PAGES };
extern const struct table_spec model_tables[];

enum {
    TIMELINE_PROCESS,
    TIMELINE_START,
    TIMELINE_ACCESSES,
    TIMELINE_WORKING_SET,
    TIMELINE_BYTES_READ,
    TIMELINE_BYTES_WRITTEN,
    TIMELINE_WIDTH
};

enum {
    PAGES_PROCESS,
    PAGES_ADDRESS,
    PAGES_SIZE,
    PAGES_FIRST_THREAD,
    PAGES_MAIN_THREAD,
    PAGES_MISSES,
    PAGES_MISSES_OF_OTHERS,
    PAGES_WIDTH
};
