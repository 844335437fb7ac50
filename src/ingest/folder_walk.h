/* Finds the files below a folder that might be inputs. */
#pragma once

#include "import/importer.h"

/* Follows links, enters each folder once, and leaves out what hpcmem's own results derive from
 * their profile. Appends to `files`, and to `sets`, which has a list for each importer; all end up
 * in natural order. */
bool folder_walk(const char *folder, const struct importers *importers, struct text_list *files,
                 struct text_list *sets, struct error *error);
