/* The interface of the readers of foreign formats, and what they share. A feature lists its own,
 * and commands/offers.c the others. */
#pragma once

#include "import/byte_stream.h"
#include "import/trace_builder.h"
#include "system/path_rules.h"
#include "team/progress.h"

#include <sys/stat.h>

struct importer;

#define PROBED_PIPE NO_VALUE          /* which can be read only once */
#define PROBED_DAMAGED (NO_VALUE - 1) /* kept so that --keep-going can list it */

/* What a look at a file's start tells. */
struct trace_probe {
    uint64_t importer; /* an index, or one of those above */
    uint64_t pieces;   /* that ranks can read independently */
    uint64_t work;
    uint64_t pid; /* NO_VALUE unless other files may need this one */

    /* Of a log that goes on in further files. */
    uint64_t start; /* a time, or else a count, that grows from one file to the next */
    uint64_t is_first;
    uint64_t next_file; /* plus 1 */
};

struct trace_file {
    char *path;
    struct trace_probe probe;
    const struct importer *importer; /* NULL for a pipe, and for a damaged file */
};

struct trace_files {
    ARRAY_FIELDS(struct trace_file);
};

struct offered_importer {
    const struct importer *type;
    const void *settings; /* of its feature */
};

/* In the order in which they are tried. */
struct importers {
    ARRAY_FIELDS(struct offered_importer);
};

#define ONLY_IMPORTER(type) ((struct importers){&(struct offered_importer){type, NULL}, 1, 1})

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
    const void *settings; /* of the importer's feature */
    void **state;         /* which the importer may keep from one task to the next */
    struct trace_builder *builder;
    struct progress *progress; /* may be NULL */
    uint64_t reported_work;
    uint64_t reported_references;
};

/* It reads streams, or else paths. Only the name, the kind, one way to recognise an input and one
 * to read it are required. */
struct importer {
    const char *name;
    const char *kind; /* in a word or two, which other importers may share */
    bool is_trace;    /* and nothing else, so its metrics are known beforehand */
    bool has_no_rank;

    /* Patterns for fnmatch's extended syntax. Of a folder's files that no importer knows, those
     * with `own_names` are errors. For one with `likely_names`, the error gives `unknown_cause`. */
    const char *own_names;
    const char *side_folders; /* which hold no input if they stand beside a file with an own name */
    const char *likely_names;
    const char *unknown_cause;
    const char *empty_cause; /* if nothing comes of an import that has such a file */

    /* Looks at the stream's first window, and consumes nothing. */
    bool (*recognises)(const struct byte_stream *stream, struct trace_probe *probe);
    /* If no importer knows a stream: consumes what may precede its content. Returns whether it did.
     */
    bool (*skip_padding)(struct byte_stream *stream, struct error *error);
    bool (*read)(struct byte_stream *stream, struct import_task *task, struct error *error);

    bool (*recognises_hdf5)(const char *path);
    /* For inputs that are folders. It sees each folder of a walk after those below it, appends the
     * sets that are now certain, and takes their members out of the folder's `files`. The last
     * call, at depth 0, frees the state. */
    void (*find_sets)(void **state, const char *folder, size_t depth, struct text_list *files,
                      struct text_list *sets);
    bool (*list_set)(const char *folder, struct text_list *files, struct error *error);
    bool (*read_path)(const char *path, struct import_task *task, struct error *error);

    /* Before a file is looked at: may replace the list's one path with those that it stands for. */
    bool (*expand)(struct text_list *paths, const struct stat *status, bool is_in_folder,
                   struct error *error);
    /* Once all inputs are known: may link its own files, or refuse its settings. */
    bool (*survey)(struct trace_files *files, const void *settings, struct error *error);
    void (*release_state)(void *state);
};

/* Such as "trace, profile or hpcmem store". The caller frees. */
char *importers_kinds(const struct importers *importers);

/* Returns false, with no error, for a readable file that no importer knows. */
bool import_probe(const struct importers *importers, const char *path, struct trace_probe *probe,
                  struct error *error);

/* Says why a file that no importer knows cannot be used. Returns false. */
bool import_refuse_unknown(const struct importers *importers, const char *path,
                           struct error *error);

/* Recognises the stream's format and reads the task's pieces. `states` is by importer, or NULL. */
bool import_stream(const struct importers *importers, void **states, struct byte_stream *stream,
                   struct import_task *task, struct error *error);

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
