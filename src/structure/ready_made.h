/* Finds the structure files that hpcstruct has left in measurement folders. */
#pragma once

#include "base/text.h"

/* Appends those of one folder, if it has any. */
void ready_made_list(const char *folder, struct text_list *files);

/* The file that is named after a module, or NULL. */
const char *ready_made_find(const struct text_list *files, const char *module_path);
