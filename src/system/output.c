#include "system/output.h"

#include "base/memory.h"
#include "system/path.h"
#include "system/readers.h"

#include <errno.h>
#include <string.h>

/* stdio alone would make a system call for every 4 KiB. */
enum { BUFFER_SIZE = 128 << 10 };

bool output_failure(const char *path, int cause, struct error *error)
{
    return FAIL(error, "%s: cannot write: %s; free some space or choose another -o", path,
                strerror(cause ? cause : EIO));
}

bool output_open(struct output *output, const char *folder, const char *name, struct error *error)
{
    *output = (struct output){.path = path_join(folder, name)};
    char *parent = path_folder(output->path);
    if (path_make_folders(parent, error)) {
        output->stream = fopen(output->path, "we");
        if (!output->stream)
            output_failure(output->path, errno, error);
    }
    free(parent);
    if (!output->stream) {
        free(output->path);
        return false;
    }
    output->buffer = reallocate(NULL, BUFFER_SIZE, 1);
    setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_SIZE);
    return true;
}

bool output_close(struct output *output, struct error *error)
{
    bool ok = !ferror(output->stream);
    ok &= fclose(output->stream) == 0;
    if (!ok)
        output_failure(output->path, errno, error);
    free(output->buffer);
    free(output->path);
    return !error_is_set(error);
}

bool output_copy_file(const char *source, const char *folder, const char *name, struct error *error)
{
    FILE *input = fopen(source, "rbe");
    if (!input)
        return FAIL(error, "%s: cannot open: %s; check its permissions", source, strerror(errno));
    struct output output;
    if (output_open(&output, folder, name, error)) {
        limit_readers(fileno(output.stream), output.path, source);
        char bytes[1 << 16];
        for (size_t size = sizeof bytes; size == sizeof bytes && !ferror(output.stream);) {
            size = fread(bytes, 1, sizeof bytes, input);
            fwrite(bytes, 1, size, output.stream);
        }
        if (ferror(input))
            error_set(error, EXIT_FAILED, "%s: cannot read: %s", source, strerror(errno));
        output_close(&output, error);
    }
    fclose(input);
    return !error_is_set(error);
}
