/* Runs a program under Valgrind's lackey, and imports its log through a pipe. */
#ifndef HPCMEM_RECORD_LACKEY_RUN_H
#define HPCMEM_RECORD_LACKEY_RUN_H

#include "import/importer.h"

/* Returns whether the trace is whole. That includes a program that
 * crashed or exited with a failure: `outcome` then says so. */
bool lackey_run(const struct text_list *command, struct import_task *task, struct error *outcome,
                struct error *error);

#endif
