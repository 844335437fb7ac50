/* A folder with everything below it. Links are never followed, and names are relative to it. */
#pragma once

#include "base/string_pool.h"

/* In byte order: the files and links, and the folders that are empty or cannot be read. */
struct text_list file_tree_leaves(const char *folder);

bool file_tree_holds_only(const char *folder, const struct string_pool *names);

/* Removes the `replaced` files from the folder, and moves in those of `source`. It changes nothing
 * if any other file is in their way. The first name of each set is the last to go and the first to
 * come. */
bool file_tree_replace_files(const char *folder, const struct string_pool *replaced,
                             const char *source, struct error *error);

/* Both wait until the content is on the disk. The first takes one file, or one folder's entries. */
bool file_sync(const char *path, struct error *error);
bool file_tree_sync(const char *folder, struct error *error);
