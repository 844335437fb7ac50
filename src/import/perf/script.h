/* The processes, load maps and samples of one perf recording, collected until it ends. */
#pragma once

#include "import/importer.h"
#include "import/perf/lines.h"

struct perf_run;

struct perf_run *perf_run_create(struct import_task *task);

/* The kernel's mappings have the pid NO_VALUE. */
void perf_run_map(struct perf_run *run, uint64_t pid, const struct perf_mapping *mapping);
void perf_run_exec(struct perf_run *run, uint64_t pid);
void perf_run_fork(struct perf_run *run, uint64_t parent, uint64_t child);
void perf_run_sample(struct perf_run *run, const struct perf_line *line,
                     const struct perf_sample *sample);

const struct text_list *perf_run_metrics(const struct perf_run *run);

/* Gives the builder each process that has samples. */
void perf_run_store(struct perf_run *run, struct trace_source source);
void perf_run_free(struct perf_run *run);
