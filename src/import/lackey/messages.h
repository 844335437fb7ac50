/* The lines that Valgrind itself writes among lackey's records: the load map, thread switches and
 * how the run ended. */
#pragma once

#include "import/importer.h"

struct valgrind_log {
    struct import_task *task;
    struct segment_start segment;
    struct pair_map slot_threads; /* Valgrind reuses a thread's slot once it has ended */
    uint64_t threads;
    uint64_t parent_pid;
    char *module_path; /* named, but not yet placed */
    bool has_banner;
    bool has_modules;
    bool has_summary; /* or its start */
    bool has_ended;
    uint64_t counted_instructions; /* from the summary; NO_VALUE without one */
    bool crashed;
    bool rejected_debug_info;
};

/* Splits "==PID== TEXT" or "--PID-- TEXT". Returns the text, or NULL for any other line. */
const char *valgrind_message(const char *line, uint64_t *pid);

void valgrind_log_read_message(struct valgrind_log *log, const char *text);

/* Takes only a message about the load map. */
void valgrind_log_read_load_map(struct valgrind_log *log, const char *text);

void valgrind_log_free(struct valgrind_log *log);
