/* An hpcmem HDF5 file: it names its kind and version, and is marked complete last.
 * Private to this folder. */
#pragma once

#include "base/error.h"
#include "store/codec.h"

#include <hdf5.h>

struct h5_kind {
    const char *name;
    uint64_t version;
    const char *remedy; /* for a file that is damaged or unfinished */
};

struct h5_file {
    hid_t id;
    char *path;
    const struct h5_kind *kind;
    uint64_t version;
    struct codec codec;
    struct error *write_error; /* takes the first failure; NULL when reading */
    bool has_failed;           /* in writing, as opposed to whatever else shares that error */
    bool is_unfinished;        /* it has a checkpoint, and is not complete */
};

/* These three need h5_close afterwards, whether they succeed or not. */
bool h5_create(struct h5_file *file, const char *path, const struct h5_kind *kind,
               struct error *error);
bool h5_reopen(struct h5_file *file, const char *path, struct error *error); /* for writing */
bool h5_open(struct h5_file *file, const char *path, const struct h5_kind *kind,
             struct error *error);

/* Marks a written file complete unless its error is set. */
void h5_close(struct h5_file *file);

/* A checkpoint is a list of numbers. From the first one on, the file opens even if its writer never
 * closes it. All its datasets must exist by then, and no attribute may be open. */
void h5_write_checkpoint(struct h5_file *file, const uint64_t *numbers, size_t count);
bool h5_read_checkpoint(const struct h5_file *file, uint64_t *numbers, size_t count);

/* After a failure, any further write could spoil the last checkpoint. */
static inline bool h5_is_frozen(const struct h5_file *file)
{
    return file->is_unfinished && file->has_failed;
}

/* Any HDF5 file, without locks. Negative on failure. */
hid_t h5_open_for_reading(const char *path);

/* The file's "kind" attribute, empty if it has none. NULL if HDF5 cannot open it. */
char *h5_read_kind(const char *path);

/* Checks the result of a call that writes. Returns whether the file is still sound. */
bool h5_wrote(struct h5_file *file, int64_t result);

/* Sets the error for a damaged file. */
PRINTF_LIKE(3)
bool h5_damaged(const struct h5_file *file, struct error *error, const char *format, ...);

void h5_write_number(struct h5_file *file, hid_t object, const char *name, uint64_t value);
void h5_write_text(struct h5_file *file, hid_t object, const char *name, const char *text);

/* An absent or mistyped attribute reads as NO_VALUE, or as an empty text. The caller frees. */
uint64_t h5_read_number(hid_t object, const char *name);
char *h5_read_text(hid_t object, const char *name);
