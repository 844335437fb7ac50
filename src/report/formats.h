/* The writers that belong to no feature. To add a format, list its writer in commands/offers.c. */
#pragma once

#include "report/report.h"

bool write_experiment_xml(const struct report *report, struct error *error);
bool write_experiment_csv(const struct report *report, struct error *error);
bool write_experiment_text(const struct report *report, struct error *error);
bool write_html(const struct report *report, struct error *error);
bool write_v4(const struct report *report, struct error *error);
bool write_callgrind(const struct report *report, struct error *error);

bool write_folded(const struct report *report, struct error *error);

/* tables/NAME.csv for every table that is not internal. */
bool write_tables(const struct report *report, struct error *error);

/* The one-screen summary. */
void print_summary(const struct result *result, FILE *stream);

struct choices list_text_sections(const struct features *features);

/* What a job was given, for config.xml. */
struct job_description {
    const char *title; /* NULL if none was given */
    const struct text_list *inputs;
    const struct path_rules *rules;
    const struct text_list *structure_files;
    const struct metric_request *metrics;
    struct text_list options; /* name, value, name, value, ... */
};

bool write_config(const struct job_description *job, const char *folder, struct error *error);
