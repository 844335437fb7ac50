/* The tables of the feature. Most begin with the columns that identify a data object, which are the
 * same on every rank. */
#pragma once

#include "tables/table_spec.h"

enum {
    OBJECT_CHARGES,
    ALLOCATIONS,
    OBJECT_TOTALS,
    OBJECT_LOOPS,
    OBJECT_SCOPES,
    OBJECT_USES,
    ALLOCATION_CALLERS
};
extern const struct table_spec object_tables[];

enum object_kind { OBJECT_GLOBAL, OBJECT_HEAP, OBJECT_STACK, OBJECT_UNKNOWN };

/* Results show a heap object so if a library has allocated it for its own use. */
enum { OBJECT_OF_LIBRARY = OBJECT_UNKNOWN + 1 };

#define OBJECT_KIND_COLUMN "kind:label=global|heap|stack|unknown|library"

/* Cells that do not apply to a kind are empty. An unknown object may still have a module. */
enum {
    OBJECT_KIND,
    OBJECT_MODULE,
    OBJECT_VARIABLE,
    OBJECT_PATH =
        OBJECT_VARIABLE, /* on the heap: the key of the calls above its caller, if known */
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

/* "object_uses", which the driver adds: an object, and then one loop's use of it. */
enum {
    USE_SCOPE = OBJECT_WIDTH, /* the innermost loop, or else the function */
    USE_ACCESSES,
    USE_MISSES,
    USE_WIDTH
};

/* "heap_sites". Profiles before version 3 end after the allocations. */
enum {
    HEAP_SITE_MODULE,
    HEAP_SITE_CALLER,
    HEAP_SITE_SIZE,
    HEAP_SITE_ALLOCATIONS,
    HEAP_SITE_PATH,
    HEAP_SITE_ORDER,    /* among a process's sites, by their first allocations */
    HEAP_SITE_RENEWALS, /* allocations that came after one of its blocks was freed */
    HEAP_SITE_WIDTH
};

/* "heap_callers" */
enum { CALLER_PATH, CALLER_DEPTH, CALLER_MODULE, CALLER_ADDRESS, CALLER_WIDTH };
