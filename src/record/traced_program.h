/* The life of the program that is traced, whichever the tracer. */
#pragma once

#include "record/tracer.h"

#include <sys/types.h>

/* Runs the words of `prefix`, which may be empty, and then the command. Frees `prefix`. From now on
 * signals go to the program, so that its trace can still be finished. */
bool traced_program_start(const struct recording *recording, struct text_list *prefix, pid_t *child,
                          struct error *error);

/* Takes the status that waitpid gave. */
void traced_program_ended(struct recording *recording, int status);

/* Notes in the current source how the program ended, and which part of its run was asked for. */
void traced_program_note_limits(const struct recording *recording);
