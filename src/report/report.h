/* The fourth stage writes a result to files. This is what a format's writer gets. */
#pragma once

#include "driver/result.h"
#include "system/escape.h"

/* Each has a bit for each word that the user chose; 0 asks for the defaults. */
struct report_settings {
    uint64_t formats;
    uint64_t sections;
};

struct report {
    const struct result *result;
    const char *folder;
    uint64_t sections;
    uint64_t top;
};

struct report_format {
    const char *name;
    bool (*write)(const struct report *report, struct error *error);
    bool is_default;
    bool needs_view; /* which a result without calling contexts otherwise lacks */
};

/* A part of experiment.txt, which --sections can choose. A list has `rows` rows at most. */
struct text_section {
    const char *name;
    void (*print)(const struct result *result, uint64_t rows, FILE *stream);
};
