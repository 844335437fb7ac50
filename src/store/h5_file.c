#include "store/h5_file.h"

#include "base/number.h"
#include "base/text.h"
#include "system/file_tree.h"
#include "system/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static const char CHECKPOINT[] = "checkpoint";

static hid_t create_access_list(void)
{
    /* After a failed write, HDF5's own exit handler crashes on the file that it could not close. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* Locks fail on several cluster file systems, and no two processes write one file. */
    H5Pset_file_locking(access, false, true);
    /* The 1.10 format checksums all metadata, and every later library reads it. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    return access;
}

hid_t h5_open_for_reading(const char *path)
{
    hid_t access = create_access_list();
    hid_t id = H5Fopen(path, H5F_ACC_RDONLY, access);
    /* A file with checkpoints stays flagged as open if its writer was killed. */
    if (id < 0) {
        H5Pset_metadata_read_attempts(access, 1);
        id = H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
    }
    H5Pclose(access);
    return id;
}

bool h5_wrote(struct h5_file *file, int64_t result)
{
    file->has_failed |= result < 0;
    if (result < 0)
        output_failure(file->path, errno, file->write_error);
    return !error_is_set(file->write_error);
}

bool h5_damaged(const struct h5_file *file, struct error *error, const char *format, ...)
{
    char where[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(where, sizeof where, format, arguments);
    va_end(arguments);
    return FAIL(error, "%s: %s; %s", file->path, where, file->kind->remedy);
}

bool h5_create(struct h5_file *file, const char *path, const struct h5_kind *kind,
               struct error *error)
{
    hid_t access = create_access_list();
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    *file = (struct h5_file){.path = text_copy(path), .kind = kind, .write_error = error};
    file->id = H5Fcreate(path, H5F_ACC_EXCL, creation, access);
    /* A recorded program must not inherit it. */
    void *descriptor = NULL;
    if (h5_wrote(file, file->id) && H5Fget_vfd_handle(file->id, H5P_DEFAULT, &descriptor) >= 0)
        fcntl(*(int *)descriptor, F_SETFD, FD_CLOEXEC);
    H5Pclose(creation);
    H5Pclose(access);
    h5_write_text(file, file->id, "kind", kind->name);
    h5_write_number(file, file->id, "version", kind->version);
    return !error_is_set(error);
}

bool h5_reopen(struct h5_file *file, const char *path, struct error *error)
{
    hid_t access = create_access_list();
    *file = (struct h5_file){
        .id = H5Fopen(path, H5F_ACC_RDWR, access), .path = text_copy(path), .write_error = error};
    H5Pclose(access);
    return h5_wrote(file, file->id);
}

bool h5_open(struct h5_file *file, const char *path, const struct h5_kind *kind,
             struct error *error)
{
    *file =
        (struct h5_file){.id = h5_open_for_reading(path), .path = text_copy(path), .kind = kind};
    if (file->id < 0 && access(path, R_OK) != 0)
        return FAIL(error, "%s: cannot open: %s; every rank must be able to read it", path,
                    strerror(errno));
    char *name = h5_read_text(file->id, "kind");
    file->version = h5_read_number(file->id, "version");
    bool is_complete = h5_read_number(file->id, "complete") == 1;
    file->is_unfinished = !is_complete && H5Aexists(file->id, CHECKPOINT) > 0;
    if (!text_equal(name, kind->name) || file->version == NO_VALUE || file->version == 0)
        h5_damaged(file, error, "the file is cut short, half-written or damaged in its header");
    else if (file->version > kind->version)
        error_set(error, EXIT_FAILED,
                  "%s: schema version %" PRIu64 " is newer than version %" PRIu64
                  ", which this hpcmem reads; upgrade hpcmem",
                  path, file->version, kind->version);
    else if (!is_complete && !file->is_unfinished)
        h5_damaged(file, error, "half-written: the mark \"complete\" is missing");
    free(name);
    return !error_is_set(error);
}

void h5_close(struct h5_file *file)
{
    if (h5_is_frozen(file)) {
        /* HDF5 keeps it open until the process ends. */
    } else if (file->id >= 0 && file->write_error) {
        h5_wrote(file, H5Fflush(file->id, H5F_SCOPE_LOCAL));
        h5_write_number(file, file->id, "complete", 1);
        h5_wrote(file, H5Fclose(file->id));
        /* Here, because only the node that wrote a file can send it to the disk. */
        if (!error_is_set(file->write_error))
            file_sync(file->path, file->write_error);
    } else if (file->id >= 0) {
        H5Fclose(file->id);
    }
    codec_free(&file->codec);
    free(file->path);
}

char *h5_read_kind(const char *path)
{
    hid_t id = h5_open_for_reading(path);
    if (id < 0)
        return NULL;
    char *kind = h5_read_text(id, "kind");
    H5Fclose(id);
    return kind;
}

static void write_attribute(struct h5_file *file, hid_t object, const char *name, hid_t type,
                            const void *value)
{
    if (error_is_set(file->write_error))
        return;
    if (H5Aexists(object, name) > 0)
        h5_wrote(file, H5Adelete(object, name));
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (h5_wrote(file, attribute)) {
        h5_wrote(file, H5Awrite(attribute, type, value));
        h5_wrote(file, H5Aclose(attribute));
    }
    H5Sclose(space);
}

void h5_write_number(struct h5_file *file, hid_t object, const char *name, uint64_t value)
{
    write_attribute(file, object, name, H5T_STD_U64LE, &value);
}

void h5_write_text(struct h5_file *file, hid_t object, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    write_attribute(file, object, name, type, text);
    H5Tclose(type);
}

static void begin_checkpoints(struct h5_file *file, size_t count)
{
    hid_t space = H5Screate_simple(1, (hsize_t[]){count}, NULL);
    hid_t attribute =
        H5Acreate2(file->id, CHECKPOINT, H5T_STD_U64LE, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Sclose(space);
    /* In this mode, HDF5 orders its writes so that the file is sound after each of them. */
    file->is_unfinished = h5_wrote(file, attribute) && h5_wrote(file, H5Aclose(attribute)) &&
                          h5_wrote(file, H5Fstart_swmr_write(file->id));
}

void h5_write_checkpoint(struct h5_file *file, const uint64_t *numbers, size_t count)
{
    if (!file->is_unfinished && !error_is_set(file->write_error))
        begin_checkpoints(file, count);
    if (error_is_set(file->write_error) || !h5_wrote(file, H5Fflush(file->id, H5F_SCOPE_LOCAL)))
        return;
    hid_t attribute = H5Aopen(file->id, CHECKPOINT, H5P_DEFAULT);
    if (h5_wrote(file, H5Awrite(attribute, H5T_NATIVE_UINT64, numbers)) &&
        h5_wrote(file, H5Aclose(attribute)))
        h5_wrote(file, H5Fflush(file->id, H5F_SCOPE_LOCAL));
}

bool h5_read_checkpoint(const struct h5_file *file, uint64_t *numbers, size_t count)
{
    hid_t attribute = H5Aopen(file->id, CHECKPOINT, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool ok = H5Sget_simple_extent_npoints(space) == (hssize_t)count &&
              H5Aread(attribute, H5T_NATIVE_UINT64, numbers) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return ok;
}

/* Opens an attribute only if it holds exactly one value. */
static hid_t open_scalar(hid_t object, const char *name)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool scalar = H5Sget_simple_extent_npoints(space) == 1;
    H5Sclose(space);
    if (scalar)
        return attribute;
    H5Aclose(attribute);
    return H5I_INVALID_HID;
}

uint64_t h5_read_number(hid_t object, const char *name)
{
    uint64_t value;
    hid_t attribute = open_scalar(object, name);
    bool ok = H5Aread(attribute, H5T_NATIVE_UINT64, &value) >= 0;
    H5Aclose(attribute);
    return ok ? value : NO_VALUE;
}

char *h5_read_text(hid_t object, const char *name)
{
    hid_t attribute = open_scalar(object, name);
    hid_t type = H5Aget_type(attribute);
    bool fixed_string = H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0;
    char *text = allocate(fixed_string ? H5Tget_size(type) + 1 : 1, 1);
    if (fixed_string && H5Aread(attribute, type, text) < 0)
        text[0] = '\0';
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}
