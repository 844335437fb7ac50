/* Turns the arguments into a command and a request. */
#pragma once

#include "commands/commands.h"

struct command {
    const char *name; /* empty for the analysis, which needs none */
    unsigned bit;
    const char *usage;
    const char *purpose;
    command_function *run;
};

/* The analysis comes first. */
extern const struct command commands[];
extern const size_t command_count;

struct command_line {
    const struct command *command;
    uint64_t config_digest; /* of what the config files say */
};

/* The command is set even after a failure. */
bool command_line_parse(int argc, char **argv, struct command_line *line, struct request *request,
                        struct error *error);

/* Mixes what the file says into `digest`. */
bool config_read(const char *path, struct request *request, uint64_t *digest, struct error *error);
