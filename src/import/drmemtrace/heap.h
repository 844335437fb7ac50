/* Turns drmemtrace's function markers (-record_heap) into heap events, with funclist.log's help. */
#pragma once

#include "import/trace_builder.h"

/* A zeroed tracker knows no function, and ignores every marker. */
struct heap_tracker {
    struct pair_map roles; /* by function id */
    uint64_t function;
    uint64_t caller;
    uint64_t latest_block; /* that was returned since the latest request */
    uint64_t arguments[3];
    size_t argument_count;
};

bool heap_tracker_read_functions(struct heap_tracker *tracker, const char *path,
                                 struct error *error);
void heap_tracker_free(struct heap_tracker *tracker);

/* An entry is a function, a caller and arguments; an exit is a function and a result. */
void heap_tracker_function(struct heap_tracker *tracker, uint64_t id);
void heap_tracker_argument(struct heap_tracker *tracker, uint64_t value,
                           struct trace_builder *builder);
void heap_tracker_result(struct heap_tracker *tracker, uint64_t value,
                         struct trace_builder *builder);
