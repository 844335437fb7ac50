/* The least that any import must do: reads the members of zips, and inflates them with libdeflate.
 * Usage: floor FILE... */
#include "base/buffer.h"
#include "base/error.h"

#include <libdeflate.h>
#include <zip.h>

struct inflater {
    struct libdeflate_decompressor *decompressor;
    struct buffer stored;
    struct buffer plain;
};

static void inflate(struct inflater *inflater, size_t stored_size, size_t plain_size)
{
    if (libdeflate_deflate_decompress(inflater->decompressor, inflater->stored.items, stored_size,
                                      ARRAY_RESERVE(&inflater->plain, plain_size), plain_size,
                                      NULL) != LIBDEFLATE_SUCCESS)
        fatal("a file is damaged");
}

static void inflate_zip(struct inflater *inflater, const char *path)
{
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    if (!archive)
        fatal("%s: cannot read", path);
    zip_stat_t status;
    for (zip_uint64_t i = 0; zip_stat_index(archive, i, 0, &status) == 0; i++) {
        zip_file_t *member = zip_fopen_index(archive, i, ZIP_FL_COMPRESSED);
        zip_fread(member, ARRAY_RESERVE(&inflater->stored, status.comp_size), status.comp_size);
        zip_fclose(member);
        inflate(inflater, status.comp_size, status.size);
    }
    zip_discard(archive);
}

int main(int argc, char **argv)
{
    struct inflater inflater = {.decompressor = libdeflate_alloc_decompressor()};
    for (int i = 1; i < argc; i++)
        inflate_zip(&inflater, argv[i]);
    libdeflate_free_decompressor(inflater.decompressor);
    free(inflater.stored.items);
    free(inflater.plain.items);
    return 0;
}
