/* Tells hpcmem's own HDF5 files apart. */
#pragma once

enum stored_kind {
    STORED_NOT_HDF5,
    STORED_FOREIGN,
    STORED_UNREADABLE, /* HDF5, but cut short, damaged or still being written */
    STORED_TRACE,
    STORED_PROFILE,
};

/* `path` must be a regular file. */
enum stored_kind store_identify(const char *path);
