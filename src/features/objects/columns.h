/* The columns that identify a data object in a table, the same on every rank. */
#ifndef HPCMEM_FEATURES_OBJECTS_COLUMNS_H
#define HPCMEM_FEATURES_OBJECTS_COLUMNS_H

enum object_kind { OBJECT_GLOBAL, OBJECT_HEAP, OBJECT_STACK, OBJECT_UNKNOWN };

#define OBJECT_KIND_COLUMN "kind:label=global|heap|stack|unknown"

/* Cells that do not apply to a kind are empty. An unknown object may still have a module. */
enum {
    OBJECT_KIND,
    OBJECT_MODULE,
    OBJECT_VARIABLE,
    OBJECT_CALLER_MODULE,
    OBJECT_CALLER,
    OBJECT_THREAD,
    OBJECT_SIZE,
    OBJECT_WIDTH
};

#define OBJECT_COLUMNS \
    OBJECT_KIND_COLUMN " variable_module:module variable:symbol=1 caller_module:module " \
                       "caller:code stack_thread:id size:bytes"

/* "object_charges" is an object and then a row of "sites". */

/* "heap_sites" */
enum { HEAP_SITE_MODULE, HEAP_SITE_CALLER, HEAP_SITE_SIZE, HEAP_SITE_ALLOCATIONS, HEAP_SITE_WIDTH };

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

#endif
