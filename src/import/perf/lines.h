/* The lines that `perf script` prints. Parsed strings point into the line, which is rewritten. */
#pragma once

#include "base/array.h"
#include "base/number.h"

struct perf_line {
    uint64_t pid;
    uint64_t tid;
    bool has_time;
    char *rest;
};

/* Splits "[COMMAND] [PID/]TID [CPU] [SECONDS:] REST". */
bool perf_parse_line(char *text, struct perf_line *line);

struct perf_frame {
    uint64_t address;
    const char *symbol; /* empty unless perf named it */
    const char *module; /* NULL for an inlined function */
};

/* Innermost first. */
struct perf_frames {
    ARRAY_FIELDS(struct perf_frame);
};

struct perf_sample {
    uint64_t period;
    const char *event;
    uint64_t data_address; /* 0 if there is none */
    uint64_t code_address;
    bool has_code;      /* if not, a call chain follows */
    const char *symbol; /* each is NULL unless perf named it */
    const char *module;
    struct perf_frames chain; /* for the reader of the following lines to fill in */
};

/* Parses "[PERIOD] EVENT: [ADDR] IP [SYMBOL (MODULE)]". */
bool perf_parse_sample(char *rest, struct perf_sample *sample);

/* Parses a line of a call chain: "ADDRESS [SYMBOL] [(MODULE)]". */
bool perf_parse_frame(char *text, struct perf_frame *frame);

/* Whether the line only adds to the one above it: a source line, or an instruction's bytes. */
bool perf_is_annotation(const char *text);

struct perf_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *build_id;
    const char *path;
    bool is_code;
};

/* Parses "PERF_RECORD_MMAP[2] PID/TID: [START(LENGTH) @ OFFSET ...]: PERMISSIONS PATH". */
bool perf_parse_mapping(char *rest, uint64_t *pid, struct perf_mapping *mapping);
