/* Finds the files below a folder that might be inputs.
 *
 * .gcda files are too many to list, so they are found as sets: the largest folders in which no
 * object file's data occurs twice. */
#ifndef HPCMEM_INGEST_FOLDER_WALK_H
#define HPCMEM_INGEST_FOLDER_WALK_H

#include "base/text.h"

struct folder_content {
    struct text_list files; /* in natural order, as are the sets */
    struct text_list gcov_sets;
};

/* Follows links, enters each folder once, and leaves out what hpcmem's own results derive from
 * their profile. The caller frees both lists, even after a failure. */
bool folder_walk(const char *folder, struct folder_content *content, struct error *error);

/* Appends the .gcda files of a set. */
bool gcov_set_list(const char *folder, struct text_list *files, struct error *error);

#endif
