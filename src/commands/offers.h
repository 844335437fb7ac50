/* What this build offers: the features, and the core's importers and formats beside theirs. */
#pragma once

#include "import/importer.h"
#include "report/report.h"

/* With zeroed settings. */
struct features offered_features(void);
void features_free(struct features *features);

/* The caller frees `items`. */
struct importers offered_importers(const struct features *features);

struct offered_format {
    const struct report_format *type;
    const struct need *need; /* NULL for none */
};

/* A set of them has a bit for each. */
struct offered_formats {
    ARRAY_FIELDS(struct offered_format);
};

/* The caller frees `items`. */
struct offered_formats offered_formats(const struct features *features);
