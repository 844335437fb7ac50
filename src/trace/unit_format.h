/* The rows of stored inputs that are no traces. They come in units, which one rank reads whole.
 * hdf5-schemas/trace-store.md is the specification: every number here is part of the format. */
#pragma once

#include "base/number.h"

/* The module that stands for all scopes which inputs name themselves. */
#define PLACE_MODULE_PATH "<program>"

/* The tool whose processes have a folder as their source, with structure files in structs/. */
#define HPCRUN_TOOL "hpcrun"

/* hpcmem's own tracer, and the metric of its samples. */
#define OWN_TRACER "hpcmem"
#define TIME_METRIC "time_ns"

enum unit_kind {
    UNIT_COSTS,      /* one thread's costs, on code or on call paths */
    UNIT_GCOV_NOTES, /* one .gcno file */
    UNIT_GCOV_DATA,  /* the .gcda files of one set */
    UNIT_REMARK,     /* no rows: its label says what the import left out */
    UNIT_GC_EVENTS,  /* all of one JVM */
    UNIT_KIND_COUNT
};

#define UNIT_BIT(kind) (1U << (kind))

/* How a remark on such losses ends. They are few, and differ from run to run. */
#define LOST_IN_SIGNAL_HANDLERS "accesses of signal handlers were not recorded."

enum { MOST_UNIT_METRICS = 256, LONGEST_METRIC_NAME = 100 };

struct unit_row {
    uint64_t segment; /* NO_VALUE for a unit that belongs to no thread */
    uint64_t kind;
    uint64_t first_row;
    uint64_t rows;
    uint64_t label; /* in the text. Costs: see cost_label.h. Notes: a path */
};

/* A cost's `mapping` when its `address` is a row of the places, or of the frames. */
#define MAPPING_PLACE (NO_VALUE - 2)
#define MAPPING_FRAME (NO_VALUE - 3)

struct cost_row {
    uint64_t mapping;
    uint64_t address;
    uint64_t metric; /* among its unit's */
    uint64_t value;
};

enum frame_kind { FRAME_CALLED, FRAME_INLINED };

/* The end of a call path. A caller's address lies inside its call instruction. */
struct frame_row {
    uint64_t parent; /* an earlier row, or NO_VALUE */
    uint64_t kind;
    uint64_t mapping; /* these two as in a cost, but never a frame */
    uint64_t address;
};

/* All but `line` are offsets into the names. */
struct place_row {
    uint64_t module;
    uint64_t function_file;
    uint64_t function;
    uint64_t file;
    uint64_t line;
};

/* In a gcov unit, each file is these words and then its bytes, padded to whole words. */
struct stored_file_head {
    uint32_t name; /* in the names: its path within the set */
    uint32_t size;
    uint32_t notes_key[2]; /* low word first */
};
