/* The ways to trace a program. To add one, write its `run` and list it in tracer.c. */
#pragma once

#include "import/importer.h"
#include "record/recorded_part.h"
#include "record/request.h"

struct recording {
    const struct recording_request *request;
    const struct text_list *command;
    uint64_t rank;
    uint64_t ranks; /* as far as this rank can tell */
    struct import_task *task;
    struct recorded_part *part;
    /* Set for a program that crashed or exited with a failure. Its trace is still whole. */
    struct error outcome;
    uint64_t outcome_flags; /* the same, as flags of a process */
};

struct tracer {
    const char *name;
    bool takes_window;
    bool takes_budget; /* the options for bursts, ranks and sizes */
    bool (*run)(struct recording *recording, struct error *error);
};

/* Returns NULL, with an error, if the tracer is unknown or cannot honour the request. */
const struct tracer *tracer_choose(const struct recording_request *request,
                                   const struct text_list *command, struct error *error);

bool own_run(struct recording *recording, struct error *error);
bool drmemtrace_run(struct recording *recording, struct error *error);
bool lackey_run(struct recording *recording, struct error *error);

/* DynamoRIO's launcher, or NULL. The caller frees. */
char *drmemtrace_find_launcher(void);
