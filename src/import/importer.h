/* Readers of foreign trace formats. To add one, write it and list it in importer.c. */
#ifndef HPCMEM_IMPORT_IMPORTER_H
#define HPCMEM_IMPORT_IMPORTER_H

#include "base/path_rules.h"
#include "base/progress.h"
#include "import/byte_stream.h"
#include "import/trace_builder.h"

/* What a look at a file's start tells. */
struct trace_probe {
    uint64_t importer; /* index, or NO_VALUE for a pipe, which can be read only once */
    uint64_t pieces;   /* that ranks can read independently */
    uint64_t work;
    uint64_t pid; /* NO_VALUE unless other files may need this one */
};

struct trace_file {
    char *path;
    struct trace_probe probe;
};

struct trace_files {
    ARRAY_FIELDS(struct trace_file);
};

/* Some pieces of one file, and what the importer needs beside them. */
struct import_task {
    const struct trace_files *all_files;
    uint64_t file_number;
    uint64_t first_piece;
    uint64_t end_piece; /* NO_VALUE for the rest of the file */
    uint64_t rank;      /* of the traced process; NO_VALUE if unknown */
    const char *host;
    const char *live_command; /* set when the program is running now, so its files are current */
    struct path_rules *rules;
    struct trace_builder *builder;
    struct progress *progress; /* may be NULL */
    uint64_t reported_work;
    uint64_t reported_references;
};

struct importer {
    /* Looks at the stream's first window, and consumes nothing. */
    bool (*recognises)(const struct byte_stream *stream, struct trace_probe *probe);
    bool (*read)(struct byte_stream *stream, struct import_task *task, struct error *error);
};

extern const struct importer drmemtrace_importer;
extern const struct importer lackey_importer;

/* Returns false, with no error, for a readable file that no importer knows. */
bool import_probe(const char *path, struct trace_probe *probe, struct error *error);

/* Says why a file that no importer knows cannot be used. */
void import_report_unknown(const char *path, struct error *error);

/* Recognises the stream's format and reads the task's pieces. */
bool import_stream(struct byte_stream *stream, struct import_task *task, struct error *error);

/* stream_refill for importers: it also reports progress, and stops when another rank has failed. */
bool import_refill(struct byte_stream *stream, struct import_task *task, struct error *error);

/* Whether the import stopped only because another rank failed, whose error is the one to show. */
bool import_was_abandoned(const struct import_task *task);

#endif
