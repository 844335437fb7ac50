#include "cli/options.h"

#include "cli/option_values.h"

#include <stddef.h>

#define SWITCH(field) NULL, offsetof(struct job, field)

enum { FOR_WRITERS = FOR_ALL & ~(FOR_INFO | FOR_DIFF), FOR_READERS = FOR_ANALYZE | FOR_IMPORT };
enum { FOR_TRACES = FOR_ANALYZE | ON_ADDRESSES, FOR_GCOV = FOR_ANALYZE | ON_GCOV };

// clang-format off
const struct option_spec option_specs[] = {
    {"output", 'o', "PATH", FOR_WRITERS, ROLE_OPERATION,
     "where to write; a result goes to hpcmem-database", set_output, 0},
    {"force", 0, NULL, FOR_WRITERS, ROLE_OPERATION,
     "replace earlier output of the same kind", SWITCH(force)},
    {"analysis", 'a', "LIST", FOR_TRACES, ROLE_SETTING,
     "histogram, regions, cache (the defaults), reuse, sharing, objects, contexts, all", set_analyses, 0},
    {"format", 'f', "LIST", FOR_ANALYZE, ROLE_SETTING,
     "xml, csv, txt, html (the defaults), v4, callgrind, lcov, gcda", set_formats, 0},
    {"line-size", 0, "SIZE", FOR_TRACES, ROLE_SETTING,
     "bytes in a cache line (default 64)", set_line_size, 0},
    {"region-size", 0, "SIZE", FOR_TRACES, ROLE_SETTING,
     "bytes in a region (default 2M)", set_region_size, 0},
    {"I1", 0, "SIZE,WAYS,LINE", FOR_TRACES, ROLE_SETTING,
     "the instruction cache (default 32K,8,64)", set_i1, 0},
    {"D1", 0, "SIZE,WAYS,LINE", FOR_TRACES, ROLE_SETTING,
     "the data cache (default 32K,8,64)", set_d1, 0},
    {"LL", 0, "SIZE,WAYS,LINE", FOR_TRACES, ROLE_SETTING,
     "the last-level cache (default 8M,16,64)", set_ll, 0},
    {"reuse", 0, "data|all", FOR_TRACES, ROLE_SETTING,
     "reuse distance of data (default), or with instructions", set_reuse, 0},
    {"sharing-min", 0, "N", FOR_TRACES, ROLE_SETTING,
     "accesses that make a thread contend for a line (default 16)", set_sharing_minimum, 0},
    {"top", 0, "N|all", FOR_ANALYZE | FOR_DIFF, ROLE_SETTING,
     "rows in each top list (default 10)", set_top, 0},
    {"merge-processes", 0, NULL, FOR_TRACES, ROLE_SETTING,
     "add up equal addresses of different processes", SWITCH(analysis.merge_processes)},
        {"start-at", 0, "FUNCTION", FOR_TRACES, ROLE_SETTING,
     "leave out what a process does before it first enters this", set_start, 0},
    {"stop-at", 0, "FUNCTION", FOR_TRACES, ROLE_SETTING,
     "and what it does from its next entry of this on", set_stop, 0},
    {"ranks", 0, "LIST", FOR_ANALYZE, ROLE_SETTING,
     "analyze only these ranks, such as 0,4-7", set_ranks, 0},
    {"threads", 0, "LIST", FOR_ANALYZE, ROLE_SETTING,
     "and only these threads of each process, from 0", set_threads, 0},
    {"category", 0, "KIND=PATTERN", FOR_ANALYZE, ROLE_SETTING,
     "count modules or functions as application, MPI, OpenMP, loader or system", add_category, 0},

{"hot-threshold", 0, "N", FOR_GCOV, ROLE_SETTING,
     "gcov: calls that make a call site hot (default 100)", set_hot_threshold, 0},
    {"unroll", 0, "N", FOR_GCOV, ROLE_SETTING,
     "gcov: estimate each loop's counts if unrolled N times", set_unroll, 0},
    {"weight", 0, "INPUT=W", FOR_GCOV, ROLE_ELEMENT,
     "gcov: also merge with the sets in INPUT counted W times", add_weight, 0},
    {"scale", 0, "FACTOR", FOR_GCOV, ROLE_SETTING,
     "gcov: also give the merged counts times FACTOR", set_scale, 0},
    {"mmu", 0, "LIST", FOR_ANALYZE | ON_GC_LOG, ROLE_SETTING,
     "GC logs: more MMU windows, such as 250,1s", add_mmu_windows, 0},
    {"skip-stale", 0, NULL, FOR_READERS, ROLE_SETTING,
     "gcov: leave out sets that do not fit the notes", SWITCH(skips_stale)},
    {"keep-going", 0, NULL, FOR_READERS, ROLE_SETTING,
     "leave out damaged inputs, and list them in the result", SWITCH(keeps_going)},
    {"rank-from", 0, "PATTERN", FOR_READERS, ROLE_SETTING,
     "where an input's path has its MPI rank, such as rank%d/", set_rank_pattern, 0},
    {"structure", 'S', "FILE", FOR_ANALYZE, ROLE_ELEMENT,
     "take a module's structure from this XML file", add_structure, 0},
    {"include", 'I', "DIR", FOR_READERS | FOR_STRUCT, ROLE_ELEMENT,
     "look for moved files here; DIR/+ searches subfolders", add_search_folder, 0},
    {"replace-path", 'R', "OLD=NEW", FOR_READERS, ROLE_ELEMENT,
     "rewrite the leading folders of recorded paths", add_replacement, 0},
    {"no-symbols", 0, NULL, FOR_ANALYZE, ROLE_SETTING,
     "attribute to modules only, and open no binary", SWITCH(no_symbols)},
    {"derive", 0, "NAME=EXPR", FOR_ANALYZE, ROLE_ELEMENT,
     "add a metric, such as bytes=bytes_read+bytes_written", add_derivation, 0},
    {"metric", 'M', "MODE", FOR_ANALYZE, ROLE_SETTING,
     "sum (default), stats or thread: how metrics are spread", set_metric_mode, 0},
    {"sort", 0, "METRIC", FOR_ANALYZE | FOR_DIFF, ROLE_SETTING,
     "order scopes by this metric (default accesses; diff: d1_misses)", set_sort, 0},
    {"sections", 0, "LIST", FOR_ANALYZE, ROLE_SETTING,
     "program, module, file, procedure, loop, statement, top-down, callers, tables, source", set_sections, 0},
    {"title", 0, "TEXT", FOR_ANALYZE, ROLE_ELEMENT,
     "the result's title", set_title, 0},
    {"config", 0, "FILE", FOR_ANALYZE, ROLE_OPERATION,
     "take inputs and options from a config.xml", NULL, 0},
        {"tracer", 0, "NAME", FOR_RECORD, ROLE_OPERATION,
     "hpcmem, drmemtrace or lackey (default: the first that can)", set_tracer, 0},
    {"skip", 0, "N", FOR_RECORD, ROLE_OPERATION,
     "leave out each thread's first N accesses", set_skip, 0},
    {"length", 0, "N", FOR_RECORD, ROLE_OPERATION,
     "then record N of them; drmemtrace counts instructions", set_length, 0},
    {"period", 0, "N", FOR_RECORD, ROLE_OPERATION,
     "start such a burst every N", set_period, 0},
    {"max-size", 0, "SIZE", FOR_RECORD, ROLE_OPERATION,
     "end a rank's trace when its part of the store is this large", set_max_size, 0},

    {"fail-above", 0, "METRIC=PERCENT", FOR_DIFF, ROLE_OPERATION,
     "exit with 3 if the metric's total grew by more", add_growth_limit, 0},
    {"csv", 0, NULL, FOR_DIFF, ROLE_OPERATION,
     "print every change, as CSV", SWITCH(wants_csv)},

{"verify", 0, NULL, FOR_INFO, ROLE_OPERATION,
     "read the whole store and check its checksums", SWITCH(verify)},
    {"memory", 0, "SIZE|none", FOR_READERS, ROLE_OPERATION,
     "the most that a rank may use (default: its share of the node's memory)", set_memory, 0},
    {"progress", 0, NULL, FOR_ALL & ~(FOR_STRUCT | FOR_DIFF), ROLE_OPERATION,
     "report progress every second, not every ten", SWITCH(progress)},
    {"stats", 0, NULL, FOR_READERS, ROLE_OPERATION,
     "print hpcmem's own phase times and memory", SWITCH(stats)},
    {"quiet", 'q', NULL, FOR_ALL, ROLE_OPERATION,
     "print only warnings and errors", SWITCH(quiet)},
    {"verbose", 'v', NULL, FOR_READERS | FOR_INFO, ROLE_OPERATION,
     "say what each input file was taken for", SWITCH(verbose)},
    {"help", 'h', NULL, FOR_ALL | FOR_CC, ROLE_OPERATION, "print this help", NULL, 0},
    {"version", 'V', NULL, FOR_ALL, ROLE_OPERATION, "print the version", NULL, 0},
};
// clang-format on

const size_t option_count = COUNT_OF(option_specs);

const struct option_spec *option_named(const char *name)
{
    for (size_t i = 0; i < option_count; i++)
        if (text_equal(option_specs[i].name, name))
            return &option_specs[i];
    return NULL;
}

bool option_apply(const struct option_spec *option, struct job *job, const char *value,
                  struct error *error)
{
    if (option->switch_offset)
        *((bool *)job + option->switch_offset) = true;
    if (option->apply && !option->apply(job, value, error)) {
        if (error->status == EXIT_USAGE)
            error_prefix(error, "--%s %.200s", option->name, value);
        return false;
    }
    for (size_t need = 0; need < NEED_COUNT; need++)
        if (option->commands & (unsigned)ON_ADDRESSES << need && !job->needed_by[need])
            job->needed_by[need] = text_format("--%s", option->name);
    if (option->role == ROLE_SETTING) {
        text_list_add(&job->recorded_options, option->name);
        text_list_add(&job->recorded_options, value ? value : "");
    }
    return true;
}
