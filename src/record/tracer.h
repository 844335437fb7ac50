/* The ways to trace a program. To add one, write its `run` and list it in tracer.c. */
#pragma once

#include "import/importer.h"
#include "runtime/channel.h"

/* What the user asked of `record`. */
struct recording_request {
    char *tracer; /* NULL for the best that is available */
    struct recording_window window;
    uint64_t max_size; /* of one store part; 0 for none */
};

struct recording {
    const struct recording_request *request;
    const struct text_list *command;
    struct import_task *task;
    const char *part_path;
    const char *scratch; /* a folder that is removed afterwards */
    /* Set for a program that crashed or exited with a failure. Its trace is still whole. */
    struct error outcome;
    uint64_t outcome_flags; /* the same, as flags of a process */
};

struct tracer {
    const char *name;
    bool takes_window;
    bool takes_max_size;
    bool (*run)(struct recording *recording, struct error *error);
};

/* Returns NULL, with an error, if the tracer is unknown or cannot honour the request. */
const struct tracer *tracer_choose(const struct recording_request *request,
                                   const struct text_list *command, struct error *error);

bool rebuilt_run(struct recording *recording, struct error *error);
bool drmemtrace_run(struct recording *recording, struct error *error);
bool lackey_run(struct recording *recording, struct error *error);

/* DynamoRIO's launcher, or NULL. The caller frees. */
char *drmemtrace_find_launcher(void);
