/* File names and folders. Every `char *` result is the caller's to free. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

/* Points into `path`. */
const char *path_base_name(const char *path);
char *path_folder(const char *path);

/* An absolute `name` is returned as it is. */
char *path_join(const char *folder, const char *name);

/* Resolves "." and ".." and doubled slashes in the text, without asking the file system. */
char *path_normalize(const char *path);

/* Absolute, and with links resolved if the file exists. */
char *path_absolute(const char *path);

bool path_exists(const char *path);
bool path_is_file(const char *path);
bool path_is_folder(const char *path);

/* Whether `path` is `folder` or lies below it, by their text. */
bool path_is_within(const char *path, const char *folder);

/* Appends one folder's entries in no particular order. Hidden folders, which include unfinished
 * hpcmem output, are left out; with NULL for `folders`, all are. */
bool path_list_folder(const char *folder, struct text_list *folders, struct text_list *files,
                      struct error *error);

/* Sorts the paths from index `first` on in natural order. */
void paths_sort(struct text_list *paths, size_t first);

/* The files below a folder in natural order, as far as they can be listed. Follows links, and
 * enters each folder once. */
struct text_list path_list_tree(const char *folder);

bool path_make_folders(const char *path, struct error *error);

/* Reads a whole file of at most `limit` bytes. A NUL, not counted, follows the content. */
bool path_read_file(const char *path, size_t limit, struct buffer *content, struct error *error);
