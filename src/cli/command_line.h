/* Turns the arguments into a command and a job. */
#ifndef HPCMEM_CLI_COMMAND_LINE_H
#define HPCMEM_CLI_COMMAND_LINE_H

#include "commands/request.h"

struct command {
    const char *name; /* empty for the analysis, which needs none */
    unsigned bit;
    const char *usage;
    const char *purpose;
    bool (*run)(struct job *job, const struct team *team, struct error *error);
};

/* The analysis comes first. */
extern const struct command commands[];
extern const size_t command_count;

#define INPUT_HELP \
    "An INPUT is a store, a result's profile.h5, a drmemtrace trace, a lackey log, gcov notes\n" \
    "and data, a perf, cachegrind or callgrind profile, a CSV or HDF5 table, a GC log,\n" \
    "a folder of these, @FILE with one input on each line, or - for standard input."
#define EXIT_STATUS_HELP "0 done, 1 bad input or failure, 2 bad usage, 3 above --fail-above."

struct command_line {
    const struct command *command;
    bool wants_help;
    bool wants_version;
    uint64_t config_digest; /* of what the config files say */
};

/* The command is set even after a failure. */
bool command_line_parse(int argc, char **argv, struct command_line *line, struct job *job,
                        struct error *error);

void command_line_print_help(const struct command *command);

#endif
