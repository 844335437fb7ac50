/* What the user asked for. Only the commands see it whole, and give each stage its own part. */
#pragma once

#include "commands/offers.h"
#include "ingest/ingest.h"
#include "record/request.h"
#include "scan/settings.h"

/* An option, with the place that it fills. */
struct bound_option {
    const struct option_spec *spec;
    void *field;
    uint32_t feature; /* an index; NO_INDEX for one of the core */
};

struct given_option {
    const struct bound_option *option;
    char *value; /* empty for a switch */
};

struct growth_limit {
    char *metric;
    double percent;
};

struct growth_limits {
    ARRAY_FIELDS(struct growth_limit);
};

struct request {
    struct text_list operands; /* the inputs; for `record`, the program and its arguments */
    char *output;              /* NULL if not given */
    bool force;
    uint64_t memory; /* per rank; 0 if not given, NO_VALUE for no limit */
    struct verbosity verbosity;
    bool wants_stats;
    bool wants_help;
    bool wants_version;

    /* Where the program's structure comes from. */
    struct path_rules rules;
    struct text_list structure_files;
    bool no_symbols;

    struct ingest_settings ingest;
    struct scan_settings scan;
    struct metric_request metrics;
    struct report_settings report;
    char *title;
    struct features features;

    struct recording_request recording;
    struct growth_limits growth_limits;
    bool wants_csv;
    char *page; /* of a diff, or NULL */
    bool wants_verification;

    ARRAY(struct bound_option) options;
    ARRAY(struct given_option) given;
};

/* Sets the defaults. The options point into the request, so it must stay where it is. */
void request_begin(struct request *request, const struct option_spec *core_options);
void request_free(struct request *request);

/* NULL if there is none. */
const struct bound_option *request_option(const struct request *request, const char *name);

/* `value` is NULL for a switch. */
bool request_apply(struct request *request, const struct bound_option *option, const char *value,
                   struct error *error);

/* Name, value, name, value, ... of the settings that were given and apply to a command. */
struct text_list request_given_settings(const struct request *request, unsigned command);

static inline unsigned option_commands(const struct option_spec *spec)
{
    return spec->commands ? spec->commands : FOR_ANALYZE;
}

/* The caller frees `importers.items`. */
struct ingest request_ingest(struct request *request, const struct team *team);
