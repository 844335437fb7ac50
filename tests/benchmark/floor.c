/* The least that any reader must do: reads and inflates the chunks of store parts, or the members
 * of zips, with libdeflate. Usage: floor FILE... */
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

#include <hdf5.h>
#include <libdeflate.h>
#include <zip.h>

enum { ZLIB_HEADER_SIZE = 2 };

struct inflater {
    struct libdeflate_decompressor *decompressor;
    struct buffer stored;
    struct buffer plain;
};

static void inflate(struct inflater *inflater, size_t first, size_t end, size_t plain_size)
{
    if (libdeflate_deflate_decompress(inflater->decompressor, inflater->stored.items + first,
                                      end - first, ARRAY_RESERVE(&inflater->plain, plain_size),
                                      plain_size, NULL) != LIBDEFLATE_SUCCESS)
        fatal("a file is damaged");
}

static herr_t inflate_dataset(hid_t file, const char *name, const H5L_info_t *link, void *context)
{
    (void)link;
    struct inflater *inflater = context;
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    hsize_t rows = (hsize_t)H5Sget_simple_extent_npoints(H5Dget_space(dataset));
    size_t row_size = H5Tget_size(H5Dget_type(dataset));
    hsize_t chunk_rows = 0;
    H5Pget_chunk(H5Dget_create_plist(dataset), 1, &chunk_rows);
    for (hsize_t first = 0; first < rows; first += chunk_rows) {
        hsize_t size = 0;
        uint32_t filters;
        H5Dget_chunk_storage_size(dataset, &first, &size);
        if (H5Dread_chunk(dataset, H5P_DEFAULT, &first, &filters,
                          ARRAY_RESERVE(&inflater->stored, size)) < 0)
            return -1;
        inflate(inflater, ZLIB_HEADER_SIZE, size, chunk_rows * row_size);
    }
    return H5Dclose(dataset);
}

static void inflate_part(struct inflater *inflater, const char *path)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, inflate_dataset, inflater) < 0)
        fatal("%s: cannot read", path);
    H5Fclose(file);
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
        inflate(inflater, 0, status.comp_size, status.size);
    }
    zip_discard(archive);
}

int main(int argc, char **argv)
{
    struct inflater inflater = {.decompressor = libdeflate_alloc_decompressor()};
    for (int i = 1; i < argc; i++)
        (text_ends_with(argv[i], ".zip") ? inflate_zip : inflate_part)(&inflater, argv[i]);
    libdeflate_free_decompressor(inflater.decompressor);
    free(inflater.stored.items);
    free(inflater.plain.items);
    return 0;
}
