/* The catalog of a traced run: its modules, processes, threads and stretches, numbered in an order
 * that does not depend on how the traces were split into parts. Every rank holds the same one. */
#pragma once

#include "trace/part_header.h"

enum { MODULE_UNKNOWN, MODULE_AMBIGUOUS, FIRST_REAL_MODULE };

struct module {
    const char *path;
    const char *build_id; /* hexadecimal; empty if not recorded */
};

/* An address as its module's ELF file numbers it. Outside any module, the address in the run. */
struct location {
    uint32_t module;
    uint64_t address;
};

/* Fills a COLUMN_MODULE cell and the COLUMN_SYMBOL cell after it. */
static inline void location_to_cells(struct location location, uint64_t cells[2])
{
    cells[0] = location.module == MODULE_UNKNOWN ? NO_VALUE : location.module;
    cells[1] = location.module < FIRST_REAL_MODULE ? NO_VALUE : location.address;
}

struct catalog_process {
    const char *source;
    const char *host;
    const char *tracer;
    uint64_t pid;
    uint64_t rank;
    uint64_t start_time;
    uint64_t flags;
    uint32_t part; /* a part that has its load map */
    const struct process_row *row;
    uint32_t first_thread;
    uint32_t threads;
};

struct catalog_thread {
    uint32_t process;
    uint64_t tid;
    size_t first_stretch;
    size_t stretches;
    struct amounts amounts;
    uint64_t stack_low;
    uint64_t stack_high; /* 0 if the stack is unknown */
    bool is_left_out;    /* by the user */
};

struct catalog_stretch {
    const struct part_stretch *stored;
    uint32_t part;
    uint32_t process;
    uint32_t thread;
    bool in_main_thread;
};

struct catalog_unit {
    const struct unit_row *row;
    const char *label;
    uint32_t part;
    uint32_t thread; /* NO_INDEX for a unit that every rank needs */
};

struct catalog {
    struct part_headers parts;
    struct text_list left_out;  /* why --keep-going did without other parts */
    uint32_t **mapping_modules; /* by part and mapping */
    ARRAY(struct module) modules;
    ARRAY(struct catalog_process) processes;
    ARRAY(struct catalog_thread) threads;    /* by process */
    ARRAY(struct catalog_stretch) stretches; /* by thread, then by their earliest segments */
    ARRAY(struct catalog_unit) units; /* those of no thread by label, then the rest by thread */

    struct amounts amounts;
    unsigned unit_kinds;   /* a bit for each that occurs */
    uint32_t place_module; /* the last, which stands for named places; only with units */
    bool has_traces;
    bool has_samples;    /* of data addresses */
    bool has_paths;      /* with costs on them */
    bool lacks_its_time; /* because the user has cut the run */
};

/* Builds the catalog from `catalog->parts`, whose sets must have been checked. */
void catalog_build(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* `mapping` is a row of that part's table, MAPPING_NONE or MAPPING_AMBIGUOUS. */
struct location catalog_locate_in_mapping(const struct catalog *catalog, uint32_t part,
                                          uint64_t mapping, uint64_t address);
struct location catalog_locate(const struct catalog *catalog, uint32_t process, uint64_t address,
                               bool is_code);

/* One of the process's timestamps in nanoseconds, or 0 where that is unknown or only a count. */
uint64_t catalog_nanoseconds(const struct catalog *catalog, uint32_t process, uint64_t timestamp);

/* The first process with any of the flags, or NULL. */
const struct catalog_process *catalog_find_flagged(const struct catalog *catalog, uint64_t flags);

static inline bool catalog_is_traced(const struct catalog *catalog, uint32_t process)
{
    return !(catalog->processes.items[process].flags & PROCESS_UNTRACED);
}

/* Whether the process was imported from, or is stored in, this absolute path or below it. */
bool catalog_process_is_from(const struct catalog *catalog, uint32_t process, const char *folder);
