/* What a store holds, in words. */
#ifndef HPCMEM_PIPELINE_CATALOG_TEXT_H
#define HPCMEM_PIPELINE_CATALOG_TEXT_H

#include "model/results.h"
#include "model/run.h"

#include <stdio.h>

/* Notes on what the inputs lack. */
void catalog_add_notes(const struct run *run, struct results *results);

/* With `with_processes`, each is listed. */
void catalog_print(const struct run *run, const char *name, bool with_processes, FILE *stream);

#endif
