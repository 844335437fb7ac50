/* gcov's notes and data. They are stored as they are, once each .gcda file is known to fit its
 * notes. doc/profiles.md says how to record them. */
#ifndef HPCMEM_FEATURES_GCOV_IMPORT_H
#define HPCMEM_FEATURES_GCOV_IMPORT_H

#include "import/importer.h"

/* The notes that one rank has needed so far. */
struct notes_shelf;

struct notes_shelf *notes_shelf_create(const struct trace_files *files);
void notes_shelf_free(struct notes_shelf *shelf);

/* Imports all .gcda files below a folder as one process, or else a remark that it has none. */
bool gcov_import_set(const char *folder, struct import_task *task, struct error *error);

#endif
