/* A feature: everything about one kind of analysis or input, in one descriptor.
 *
 * The stages call these hooks, and know no feature by name. To add a feature, write its descriptor
 * in a folder of features/, and list it in features/list.def. Only the name is required. Each list
 * in a descriptor ends with an entry that has no name. */
#pragma once

#include "descriptor/option.h"
#include "tables/metric_spec.h"
#include "tables/table_spec.h"

#include <stdio.h>

struct analysis;       /* scan/analysis.h */
struct importer;       /* import/importer.h */
struct metric_request; /* driver/metrics.h */
struct report_format;  /* report/report.h */
struct result;         /* driver/result.h */
struct text_section;   /* report/report.h */
struct unit_analysis;  /* scan/unit_analysis.h */

struct feature {
    const char *name;

    /* The options fill in its settings, which start zeroed. Its hooks get them back. */
    const struct option_spec *options;
    size_t settings_size;
    void (*release_settings)(void *settings); /* what they point to */

    /* Without this input, its options and formats are refused. An analysis needs addresses. */
    const struct need *need;

    const struct metric_spec *metrics; /* which exist wherever its analysis runs */
    const struct table_spec *tables;

    /* Ingest. This list ends with NULL. */
    const struct importer *const *importers;

    /* Scan. Users choose an `analysis` with -a and the feature's name, or with one of its options.
     */
    const struct analysis *analysis;
    const struct unit_analysis *unit_analysis;

    /* Driver. These run for every profile, so each looks first whether its tables are there. */
    void (*choose_mode)(const struct result *result, struct metric_request *request);
    void (*derive)(struct result *result, const void *settings); /* adds tables */
    void (*conclude)(struct result *result); /* adds findings, after all have derived */

    /* Report. */
    void (*summarize)(const struct result *result, FILE *stream); /* lines below the heading */
    const struct text_section *sections;
    const struct report_format *formats;
};

struct active_feature {
    const struct feature *type;
    void *settings;
};

/* A set of them has a bit for each. */
enum { MOST_FEATURES = 63 };

struct features {
    ARRAY_FIELDS(struct active_feature);
};

/* The settings of another feature, which one builds on. */
const void *features_settings(const struct features *features, const struct feature *type);

/* The spec of a core table or of a feature's. A table that has none has no flags either. */
unsigned features_table_flags(const struct features *features, const char *name);

/* The core's tables and then the features', in order. The caller frees `items`. */
struct table_specs features_tables(const struct features *features);

/* The names of the metrics that have a role, in order. The caller frees the list. */
struct text_list features_metrics(const struct features *features, enum metric_role role);
