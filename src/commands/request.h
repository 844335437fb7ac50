/* What the user asked for, and the commands that carry it out. */
#ifndef HPCMEM_COMMANDS_REQUEST_H
#define HPCMEM_COMMANDS_REQUEST_H

#include "record/tracer.h"
#include "report/report.h"
#include "scan/analysis.h"
#include "team/progress.h"

/* In `named_analyses`: all that the input supports. */
enum { ALL_ANALYSES = 1 << ANALYSIS_COUNT };

/* What an option acts on. */
enum need { NEED_ADDRESSES, NEED_GCOV, NEED_GC_LOG, NEED_COUNT };

enum cut { CUT_START, CUT_STOP, CUT_COUNT };

/* Each is NULL if it was not given. */
struct selection_request {
    char *ranks;
    char *threads;
    char *functions[CUT_COUNT];
};

struct growth_limit {
    char *metric;
    double percent;
};

struct job {
    struct text_list inputs; /* for `record`, the program and its arguments */
    char *output;            /* NULL if not given */
    bool force;

    struct recording_request recording;

    char *rank_pattern; /* NULL if not given */
    bool skips_stale;
    bool keeps_going;
    uint64_t memory; /* per rank; 0 if not given, NO_VALUE for no limit */
    struct path_rules rules;

    unsigned named_analyses;   /* a bit for each; 0 asks for the defaults */
    unsigned implied_analyses; /* by their options */
    bool has_recorded_input;
    struct analysis_settings analysis;
    struct selection_request selection;

    struct text_list structure_files;
    bool no_symbols;
    struct metric_request metrics;
    char *title;
    unsigned formats;                  /* a bit for each; 0 asks for the defaults */
    unsigned sections;                 /* a bit for each; 0 asks for all */
    struct text_list recorded_options; /* for config.xml: name, value, name, value, ... */

    char *needed_by[NEED_COUNT]; /* an option as it was given, or NULL */

    ARRAY(struct growth_limit) growth_limits; /* these two are for `diff` */
    bool wants_csv;

    bool verify;
    bool quiet;
    bool verbose;
    bool progress;
    bool stats;
};

struct job job_create(void);
void job_free(struct job *job);

/* A bit for each analysis that is named, implied or a default. */
unsigned job_analyses(const struct job *job);

static inline bool job_has_cuts(const struct job *job)
{
    return job->selection.functions[CUT_START] || job->selection.functions[CUT_STOP];
}

enum progress_display job_progress_display(const struct job *job);

/* All are collective, and return the same on every rank. */
bool command_analyze(struct job *job, const struct team *team, struct error *error);
bool command_import(struct job *job, const struct team *team, struct error *error);
bool command_info(struct job *job, const struct team *team, struct error *error);
bool command_diff(struct job *job, const struct team *team, struct error *error);
bool command_struct(struct job *job, const struct team *team, struct error *error);

/* These take a team of one: starting MPI here would break the traced program's own start-up. */
bool command_record(struct job *job, const struct team *team, struct error *error);
bool command_cc(struct job *job, const struct team *team, struct error *error);

#endif
