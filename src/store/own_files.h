/* Which files of a result hpcmem wrote. Only those may ever be removed. */
#pragma once

#include "base/string_pool.h"

#define PROFILE_FILE "profile.h5"

/* Lists all files of a finished result in a hidden file inside it. */
bool own_files_record(const char *folder, struct error *error);

/* Adds their names, relative to the folder. Returns false if the folder is no result. */
bool own_files_find(const char *folder, struct string_pool *names);
