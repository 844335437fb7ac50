/* The texts of --help, which the man page shares. Every `char *` result is the caller's to free. */
#pragma once

#include "cli/command_line.h"

#define EXIT_STATUS_HELP "0 done, 1 bad input or failure, 2 bad usage, 3 above --fail-above."

/* One line, with its words and its default. */
char *help_of_option(const struct option_spec *spec, const struct features *features);

char *help_of_inputs(const struct features *features);

void help_print(const struct command *command, const struct request *request);
