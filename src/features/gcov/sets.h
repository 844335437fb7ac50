/* Finds .gcda files as sets: the largest folders in which no object file's data occurs twice.
 * There are too many to list them one by one. */
#pragma once

#include "base/text.h"

/* As struct importer describes them. */
void gcov_find_sets(void **state, const char *folder, size_t depth, struct text_list *files,
                    struct text_list *sets);
bool gcov_list_set(const char *folder, struct text_list *files, struct error *error);
