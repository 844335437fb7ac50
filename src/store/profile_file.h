/* profile.h5, the reduced profile. hdf5-schemas/profile.md specifies it. */
#pragma once

#include "tables/profile.h"
#include "tables/publisher.h"

#define PROFILE_KIND "hpcmem profile"

struct profile_writer;

/* Never NULL. Failures while writing, those of closing included, go to `error`. */
struct profile_writer *profile_writer_create(const char *path, struct error *error);
struct table_sink profile_writer_sink(struct profile_writer *writer);
void profile_writer_close(struct profile_writer *writer, const struct text_list *texts);

/* The profile needs profile_file_close even after a failure; a zeroed one is accepted too. */
bool profile_file_open(const char *path, struct profile *profile, struct error *error);
void profile_file_close(struct profile *profile);
