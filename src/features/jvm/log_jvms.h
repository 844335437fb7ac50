/* The JVMs of one GC log, each of which becomes a unit. Their lines can alternate, but units
 * cannot: the events of the first open JVM go to the store, and the others wait in memory for their
 * turn. */
#pragma once

#include "features/jvm/log/parser.h"
#include "import/importer.h"

struct gc_jvm {
    struct gc_parser parser;
    char *label; /* that its lines start with; may be NULL */
    uint64_t number;

    struct gc_jvms *jvms;
    char *host;
    uint64_t pid;
    bool has_unit;
    bool has_ended;
    ARRAY(struct gc_event) waiting;
};

enum { RECENT_NAMES = 256 };

struct recent_name {
    char text[56];
    uint64_t offset;
};

/* Zeroed but for the task and the source at the start. */
struct gc_jvms {
    struct import_task *task;
    const char *source;
    ARRAY(struct gc_jvm *) all; /* those before the first open one are freed */
    size_t first_open;
    uint64_t written; /* the JVMs that had events */
    struct recent_name recent[RECENT_NAMES];
};

/* Takes its host and pid from the decorations. */
struct gc_jvm *gc_jvms_add(struct gc_jvms *jvms, const struct decorations *decorations);

/* NULL for one that has ended, and for NO_VALUE. */
struct gc_jvm *gc_jvms_find_open(const struct gc_jvms *jvms, uint64_t number);

/* May free it. */
void gc_jvms_end(struct gc_jvms *jvms, struct gc_jvm *jvm);

/* Ends and frees all. */
void gc_jvms_finish(struct gc_jvms *jvms);
