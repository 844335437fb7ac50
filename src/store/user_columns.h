/* A user's table as plain HDF5 datasets, one for each column. hdf5-schemas/tables.md has the rules.
 */
#pragma once

#include "tables/user_table.h"

/* The names of the datasets at the file's root; none if HDF5 cannot open it. */
struct text_list user_columns_list(const char *path);

/* The table needs user_columns_close even after a failure. */
bool user_columns_open(struct user_table *table, const char *path, struct error *error);
void user_columns_close(struct user_table *table);
