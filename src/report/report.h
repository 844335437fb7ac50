/* The writers of a result folder. To add a format, write one and list it in report.c. */
#ifndef HPCMEM_REPORT_REPORT_H
#define HPCMEM_REPORT_REPORT_H

#include "driver/result.h"
#include "system/output.h"

/* The sections of experiment.txt, in order. */
enum section {
    SECTION_PROGRAM,
    SECTION_MODULE,
    SECTION_FILE,
    SECTION_PROCEDURE,
    SECTION_LOOP,
    SECTION_STATEMENT,
    SECTION_TOP_DOWN,
    SECTION_CALLERS,
    SECTION_TABLES,
    SECTION_SOURCE,
    SECTION_COUNT
};

struct report {
    const struct result *result;
    const char *folder;
    unsigned sections; /* a bit for each */
    uint64_t top;
};

struct report_format {
    const char *name;
    bool is_default;
    bool needs_gcov;
    bool (*write)(const struct report *report, struct error *error);
};

enum { FORMAT_COUNT = 8 };

extern const struct report_format report_formats[FORMAT_COUNT];

bool write_experiment_xml(const struct report *report, struct error *error);
bool write_experiment_csv(const struct report *report, struct error *error);
bool write_experiment_text(const struct report *report, struct error *error);
bool write_html(const struct report *report, struct error *error);
bool write_v4(const struct report *report, struct error *error);
bool write_callgrind(const struct report *report, struct error *error);
bool write_lcov(const struct report *report, struct error *error);
bool write_gcda(const struct report *report, struct error *error);

/* For a file that quotes the sources. */
void limit_readers_to_sources(struct output *output, const struct result *result);

/* tables/NAME.csv for every table that is not per scope. */
bool write_tables(const struct report *report, struct error *error);

/* The one-screen summary. */
bool write_summary(const struct result *result, FILE *stream, struct error *error);

/* What a run was given, for config.xml. */
struct run_description {
    const char *title; /* NULL if none was given */
    const struct text_list *inputs;
    const struct path_rules *rules;
    const struct text_list *structure_files;
    const struct metric_request *metrics;
    const struct text_list *options; /* name, value, name, value, ... */
};

bool write_config(const struct run_description *run, const char *folder, struct error *error);

/* A module's structure in hpcstruct's format. */
void write_structure_xml(const struct module_structure *structure, FILE *stream);

/* Whether a file begins as those do, or is empty. hpcstruct's own begin otherwise. */
bool is_own_structure_file(const char *path);

#endif
