/* Turns the arguments into a command and a job. */
#ifndef HPCMEM_CLI_COMMAND_LINE_H
#define HPCMEM_CLI_COMMAND_LINE_H

#include "pipeline/job.h"

struct command {
    const char *name; /* empty for the analysis, which needs none */
    unsigned bit;
    const char *usage;
    const char *purpose;
    bool (*run)(struct job *job, const struct team *team, struct error *error);
};

struct command_line {
    const struct command *command;
    bool wants_help;
    bool wants_version;
};

/* The command is set even after a failure. */
bool command_line_parse(int argc, char **argv, struct command_line *line, struct job *job,
                        struct error *error);

void command_line_print_help(const struct command *command);

#endif
