/* The tables of the feature. */
#pragma once

#include "features/objects/tables.h"

enum { SHARED_LINES, SHARER_CHARGES, SHARING_THREAD_USES };
extern const struct table_spec sharing_tables[];

/* "sharing" */
enum {
    SHARING_PROCESS,
    SHARING_ADDRESS,
    SHARING_KIND, /* 0 false, 1 true */
    SHARING_THREADS,
    SHARING_CONTENTION,
    SHARING_READS,
    SHARING_WRITES,
    SHARING_MODULE,
    SHARING_SYMBOL,
    SHARING_WIDTH
};

/* "sharing_sites" */
enum {
    SHARER_LINE, /* a row of "sharing" */
    SHARER_THREAD,
    SHARER_OBJECT,
    SHARER_MODULE = SHARER_OBJECT + OBJECT_WIDTH,
    SHARER_CODE,
    SHARER_FIRST_BYTE,
    SHARER_LAST_BYTE,
    SHARER_READS,
    SHARER_WRITES,
    SHARER_WIDTH
};
