/* The rows of a stored trace, and the sink through which importers deliver them.
 * hdf5-schemas/trace-store.md is the specification: every number here is part of the format. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "trace/unit_format.h"

#include <stddef.h>

enum {
    CHUNK_BLOCKS = 1 << 18,
    CHUNK_ADDRESSES = 1 << 19,
    MAX_BLOCK_REFERENCES = 256,
    MAX_INSTRUCTION_LENGTH = 255,
    MAX_ACCESS_SIZE = (1 << 24) - 1,
};

enum branch_kind {
    BRANCH_NONE,
    BRANCH_UNKNOWN, /* the tracer does not say whether it is a branch */
    BRANCH_JUMP,
    BRANCH_INDIRECT_JUMP,
    BRANCH_CONDITIONAL,
    BRANCH_TAKEN,
    BRANCH_NOT_TAKEN,
    BRANCH_CALL,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
    BRANCH_SYSTEM_CALL,
    BRANCH_KIND_COUNT
};

enum fetch_kind {
    FETCH_NORMAL,
    FETCH_REPEAT, /* executed again without a fetch, as in a `rep` string */
    FETCH_LABEL,  /* only names the code behind the data that follows */
    FETCH_KIND_COUNT
};

enum access_kind {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_MODIFY,
    ACCESS_PREFETCH,
    ACCESS_CODE_PREFETCH,
    ACCESS_SAMPLE,          /* a sampled data address, of unknown kind and size */
    ACCESS_STREAMING_STORE, /* non-temporal */
    ACCESS_KIND_COUNT
};

enum mark_kind {
    MARK_TIMESTAMP = 1,
    MARK_CPU,
    MARK_INTERRUPT,
    MARK_SIGNAL_NUMBER,
    MARK_RESUME,
    MARK_RSEQ_ABORT,
    MARK_SYSTEM_CALL,
    MARK_WINDOW,
    MARK_CODE_FLUSH,
    MARK_DATA_FLUSH,
    MARK_FLUSH_END,
    MARK_MAP,
    MARK_UNMAP,
    MARK_NEW_STACK,
};

enum heap_kind { HEAP_REQUEST = 1, HEAP_RESULT, HEAP_FREE };

enum process_flag {
    PROCESS_FILTERED = 1 << 0,
    PROCESS_SAMPLED = 1 << 1,
    PROCESS_HAS_CALLS = 1 << 2,
    PROCESS_CRASHED = 1 << 3,
    PROCESS_NO_DATA = 1 << 4,
    PROCESS_BY_CORE = 1 << 5,
    PROCESS_UNTRACED = 1 << 6,   /* its counts come from units; any addresses are samples */
    PROCESS_REBUILT = 1 << 7,    /* by `hpcmem cc`: no fetches, and each call has its return */
    PROCESS_HAS_HEAP = 1 << 8,   /* recorded by hpcmem, with its calls and allocations */
    PROCESS_WINDOW = 1 << 9,     /* the program or its tracer chose a part of the run */
    PROCESS_FULL = 1 << 10,      /* the trace ends at --max-size */
    PROCESS_FAILED = 1 << 11,    /* the program's exit status was not 0 */
    PROCESS_HAS_PATHS = 1 << 12, /* some of its costs are on call paths */
    PROCESS_NUMBERS_WINDOWS = 1 << 13, /* where `order_file` changes, the trace has a gap */
    PROCESS_BURSTS = 1 << 14,          /* it was traced only now and then, by the clock */
    PROCESS_NO_WAITING = 1 << 15,      /* long stretches in MPI and OpenMP are left out */
    PROCESS_UNFINISHED = 1 << 16,      /* its part ends at a checkpoint */
};

enum mapping_flag { MAPPING_GUESSED = 1 << 0 };

/* Values of a block's `mapping` that are no row of the table. */
#define MAPPING_NONE NO_VALUE
#define MAPPING_AMBIGUOUS (NO_VALUE - 1)

/* Fields called `source`, `host`, `tracer`, `path` and `build_id` are offsets into the text. */

struct process_row {
    uint64_t source;
    uint64_t pid;
    uint64_t rank;
    uint64_t host;
    uint64_t tracer;
    uint64_t flags;
    uint64_t first_mapping;
    uint64_t mappings;
};

struct mapping_row {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    uint64_t path;
    uint64_t build_id;
    uint64_t flags;
};

struct segment_row {
    uint64_t process;
    uint64_t tid;
    uint64_t order_time;
    uint64_t order_file;
    uint64_t order_piece;
    uint64_t first_chunk;
    uint64_t chunks;
    uint64_t first_mark;
    uint64_t marks;
    uint64_t first_heap_event;
    uint64_t heap_events;
    uint64_t blocks;
    uint64_t instructions;
    uint64_t addresses;
    uint64_t timestamp;
    uint64_t stack_low;
    uint64_t stack_high;
};

struct dictionary_row {
    uint64_t first_block;
    uint64_t blocks;
    uint64_t first_instruction;
    uint64_t instructions;
    uint64_t first_site;
    uint64_t sites;
};

struct block_row {
    uint64_t address;
    uint64_t mapping;
    uint64_t instructions;
};

struct instruction_row {
    uint64_t length;
    uint64_t branch;
    uint64_t fetch;
    uint64_t sites;
};

struct site_row {
    uint64_t kind;
    uint64_t size;
    uint64_t base;
};

enum track_kind { TRACK_ORDER, TRACK_SUMMARY, TRACK_COLUMNS, TRACK_PACKED, TRACK_KIND_COUNT };

struct chunk_row {
    uint64_t segment;
    uint64_t dictionary;
    uint64_t position;
    uint64_t blocks;
    uint64_t addresses;
    uint64_t instructions;
    uint64_t timestamp;
    uint64_t first_byte;
    uint64_t track_bytes[TRACK_KIND_COUNT];
};

struct mark_row {
    uint64_t position;
    uint64_t kind;
    uint64_t value;
};

struct heap_row {
    uint64_t position;
    uint64_t kind;
    uint64_t function;
    uint64_t address;
    uint64_t size;
    uint64_t caller;
};

enum trace_table {
    TRACE_TEXT,
    TRACE_PROCESSES,
    TRACE_MAPPINGS,
    TRACE_SEGMENTS,
    TRACE_DICTIONARIES,
    TRACE_BLOCKS,
    TRACE_INSTRUCTIONS,
    TRACE_SITES,
    TRACE_CHUNKS,
    TRACE_MARKS,
    TRACE_HEAP,
    TRACE_UNITS,
    TRACE_NAMES,
    TRACE_PLACES,
    TRACE_COSTS,
    TRACE_WORDS,
    TRACE_GC_EVENTS,
    TRACE_FRAMES,
    TRACE_TABLE_COUNT
};

/* The table that holds the rows of a unit. */
static inline enum trace_table unit_table(uint64_t kind)
{
    if (kind == UNIT_GC_EVENTS)
        return TRACE_GC_EVENTS;
    return kind == UNIT_COSTS ? TRACE_COSTS : TRACE_WORDS;
}

struct chunk_tracks;

/* A sink keeps its first failure in the error that it was created with, and then does nothing. */
struct trace_sink {
    void *context;
    void (*append)(void *context, enum trace_table table, const void *rows, size_t count);
    /* Fills in where the tracks lie, and appends the row to TRACE_CHUNKS. */
    void (*write_chunk)(void *context, struct chunk_row row, const struct chunk_tracks *tracks);
};

/* An access of size 0 touches its first byte, and none runs past the top of the address space. */
static inline uint64_t last_byte(uint64_t address, uint64_t size)
{
    return saturating_add(address, size - (size > 0));
}
