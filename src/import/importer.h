/* Readers of foreign formats. To add one, write it and list it in importer.c. */
#ifndef HPCMEM_IMPORT_IMPORTER_H
#define HPCMEM_IMPORT_IMPORTER_H

#include "import/byte_stream.h"
#include "import/trace_builder.h"
#include "system/path_rules.h"
#include "team/progress.h"

#define PROBED_PIPE NO_VALUE /* which can be read only once */
#define PROBED_GCOV_SET (NO_VALUE - 1)
#define PROBED_COLUMNS (NO_VALUE - 2) /* a user's HDF5 file */
#define PROBED_DAMAGED (NO_VALUE - 3) /* kept so that --keep-going can list it */

/* What a look at a file's start tells. */
struct trace_probe {
    uint64_t importer; /* an index, or one of those above */
    uint64_t pieces;   /* that ranks can read independently */
    uint64_t work;
    uint64_t pid; /* NO_VALUE unless other files may need this one */

    /* Of a GC log. */
    uint64_t start;     /* a time, or else a count, that grows from one rotated file to the next */
    uint64_t is_first;  /* of its JVM */
    uint64_t next_file; /* of that JVM, plus 1 */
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
    uint64_t end_piece;        /* NO_VALUE for the rest of the file */
    uint64_t work_until_pause; /* see import_pauses; 0 for never */
    uint64_t rank;             /* of the traced process; NO_VALUE if unknown */
    const char *host;
    const char *live_command; /* set when the program is running now, so its files are current */
    struct path_rules *rules;
    bool skips_stale;
    struct notes_shelf *notes;
    struct trace_builder *builder;
    struct progress *progress; /* may be NULL */
    uint64_t reported_work;
    uint64_t reported_references;
};

struct importer {
    const char *name;
    bool is_trace; /* and nothing else, so its metrics are known beforehand */

    /* Looks at the stream's first window, and consumes nothing. */
    bool (*recognises)(const struct byte_stream *stream, struct trace_probe *probe);
    bool (*read)(struct byte_stream *stream, struct import_task *task, struct error *error);
};

extern const struct importer drmemtrace_importer;
extern const struct importer lackey_importer;
extern const struct importer gcov_notes_importer;
extern const struct importer gcov_data_importer;
extern const struct importer perf_data_importer;
extern const struct importer perf_text_importer;
extern const struct importer callgrind_importer;
extern const struct importer csv_importer;
extern const struct importer gc_log_importer;

#define KNOWN_INPUTS "trace, profile, table, GC log or hpcmem store"

/* NULL for what is no stream, and for a pipe. */
const struct importer *import_format(const struct trace_probe *probe);

/* Returns false, with no error, for a readable file that no importer knows. */
bool import_probe(const char *path, struct trace_probe *probe, struct error *error);

/* Says why a file that no importer knows cannot be used. */
void import_report_unknown(const char *path, struct error *error);

/* Recognises the stream's format and reads the task's pieces. */
bool import_stream(struct byte_stream *stream, struct import_task *task, struct error *error);

/* stream_refill for importers: it also reports progress, and stops when another rank has failed. */
bool import_refill(struct byte_stream *stream, struct import_task *task, struct error *error);

/* Between two pieces: whether to end the task before `next_piece`, so that its part can be
 * finished. */
bool import_pauses(struct import_task *task, uint64_t next_piece);

/* Whether the import stopped only because another rank failed, whose error is the one to show. */
bool import_was_abandoned(const struct import_task *task);

/* How a result names an input: absolute, unless it is a pipe. The caller frees. */
char *import_source_path(const char *path);

/* The number in a name such as "rank12" or "gc.rank_3.log", or NO_VALUE. */
uint64_t rank_in_name(const char *name);

/* The task's rank, or else the one in the name of the file or of its folder. */
uint64_t import_rank(const struct import_task *task, const char *path);

/* Refuses too many metrics, and names that are too long or the same. */
bool import_check_metrics(const struct text_list *names, const char *where, struct error *error);

#endif
