/* The commands. All are collective, and return the same on every rank. */
#pragma once

#include "commands/request.h"

typedef bool command_function(struct request *request, const struct team *team,
                              struct error *error);

command_function command_analyze;
command_function command_import;
command_function command_info;
command_function command_diff;
command_function command_struct;

/* These take a team of one: starting MPI here would break the traced program's own start-up. */
command_function command_record;
command_function command_cc;
