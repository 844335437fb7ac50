#include "store/h5_table.h"

#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

/* HDF5 keeps a bit for each filter that a chunk skipped. */
enum { SKIPS_BOTH_FILTERS = 3 };

static hid_t create_row_type(const struct h5_layout *layout)
{
    if (!layout->fields) {
        hid_t integer = H5Tcopy(H5T_STD_U8LE);
        H5Tset_precision(integer, 8 * layout->shape.row_size);
        return integer;
    }
    hid_t type = H5Tcreate(H5T_COMPOUND, layout->shape.row_size);
    struct text_list fields = text_split(layout->fields, " ");
    for (size_t i = 0; i < fields.count; i++)
        H5Tinsert(type, fields.items[i], i * sizeof(uint64_t), H5T_STD_U64LE);
    text_list_free(&fields);
    return type;
}

static void initialize(struct h5_table *table, struct h5_file *file, const struct h5_layout *layout)
{
    *table = (struct h5_table){
        .file = file,
        .name = text_copy(layout->name),
        .shape = layout->shape,
        .is_raw = layout->is_raw,
        .cached_chunk = NO_VALUE,
    };
}

void h5_table_create(struct h5_table *table, struct h5_file *file, const struct h5_layout *layout)
{
    initialize(table, file, layout);
    hid_t type = create_row_type(layout);
    hid_t space = H5Screate_simple(1, (hsize_t[]){0}, (hsize_t[]){H5S_UNLIMITED});
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    H5Pset_chunk(creation, 1, (hsize_t[]){layout->shape.rows});
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, 1);
    table->id = H5Dcreate2(file->id, layout->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    h5_wrote(file, table->id);
    H5Pclose(creation);
    H5Sclose(space);
    H5Tclose(type);
}

void h5_table_flush(struct h5_table *table)
{
    struct h5_file *file = table->file;
    size_t count = table->chunk.count / table->shape.row_size;
    struct buffer stored = table->chunk;
    hsize_t first = table->rows;
    if (table->written_rows == first + count)
        return;
    table->written_rows = first + count;
    if (error_is_set(file->write_error) ||
        !h5_wrote(file, H5Dset_extent(table->id, (hsize_t[]){table->written_rows})))
        return;
    bool is_raw = table->is_raw && count == table->shape.rows;
    if (!is_raw) {
        codec_encode(&file->codec, table->shape, stored.items, count);
        /* HDF5 keeps the filter mask of a chunk that is later replaced by one of the same size. */
        if (table->is_raw && file->codec.stored.count == table->shape.rows)
            ARRAY_PUSH(&file->codec.stored, 0);
        stored = file->codec.stored;
    }
    h5_wrote(file, H5Dwrite_chunk(table->id, H5P_DEFAULT, is_raw ? SKIPS_BOTH_FILTERS : 0, &first,
                                  stored.count, stored.items));
}

void h5_table_append(struct h5_table *table, const void *rows, size_t count)
{
    size_t chunk_size = table->shape.rows * table->shape.row_size;
    size_t size = count * table->shape.row_size;
    for (size_t done = 0; done < size;) {
        size_t step = min_u64(size - done, chunk_size - table->chunk.count);
        buffer_append(&table->chunk, (const char *)rows + done, step);
        done += step;
        if (table->chunk.count < chunk_size)
            continue;
        h5_table_flush(table);
        table->rows = table->written_rows;
        table->chunk.count = 0;
    }
}

hid_t h5_open_dataset(const struct h5_file *file, const char *name)
{
    H5L_info_t link;
    if (H5Lget_info(file->id, name, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD)
        return H5I_INVALID_HID;
    return H5Dopen2(file->id, name, H5P_DEFAULT);
}

static bool has_filter(hid_t creation, unsigned index, H5Z_filter_t wanted)
{
    unsigned flags;
    size_t parameters = 0;
    return H5Pget_filter2(creation, index, &flags, &parameters, NULL, 0, NULL, NULL) == wanted;
}

static bool has_layout(struct h5_table *table, const struct h5_layout *layout)
{
    hid_t type = H5Dget_type(table->id);
    hid_t wanted_type = create_row_type(layout);
    hid_t space = H5Dget_space(table->id);
    hid_t creation = H5Dget_create_plist(table->id);
    hsize_t chunk_rows = 0;
    hsize_t rows = 0;
    bool ok = H5Tequal(type, wanted_type) > 0 && H5Sget_simple_extent_ndims(space) == 1 &&
              H5Sget_simple_extent_dims(space, &rows, NULL) == 1 &&
              H5Pget_chunk(creation, 1, &chunk_rows) == 1 && chunk_rows == layout->shape.rows &&
              H5Pget_nfilters(creation) == 2 && has_filter(creation, 0, H5Z_FILTER_SHUFFLE) &&
              has_filter(creation, 1, H5Z_FILTER_DEFLATE);
    table->rows = rows;
    H5Pclose(creation);
    H5Sclose(space);
    H5Tclose(wanted_type);
    H5Tclose(type);
    return ok;
}

/* Deflate shrinks data 1032 times at best, which bounds what a false length can make us allocate.
 */
static bool could_fit_in_file(const struct h5_table *table)
{
    enum { BEST_RATIO = 1032 };
    hsize_t file_size = 0;
    H5Fget_filesize(table->file->id, &file_size);
    return table->rows / BEST_RATIO <= file_size / table->shape.row_size;
}

bool h5_table_open(struct h5_table *table, struct h5_file *file, const struct h5_layout *layout,
                   struct error *error)
{
    initialize(table, file, layout);
    table->id = h5_open_dataset(file, layout->name);
    if (table->id >= 0 && has_layout(table, layout) && could_fit_in_file(table))
        return true;
    return h5_damaged(file, error,
                      "dataset \"%s\" is missing, damaged or not laid out as specified",
                      layout->name);
}

static bool read_stored_chunk(struct h5_table *table, uint64_t chunk, struct buffer *stored,
                              uint32_t expected_skips)
{
    hsize_t first = chunk * table->shape.rows;
    hsize_t size = 0;
    if (first >= table->rows || H5Dget_chunk_storage_size(table->id, &first, &size) < 0 ||
        size > 2 * table->shape.rows * table->shape.row_size)
        return false;
    ARRAY_RESERVE(stored, size);
    stored->count = size;
    uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    herr_t status = H5Dread_chunk2(table->id, H5P_DEFAULT, &first, &skipped_filters, stored->items,
                                   &stored->count);
#else
    herr_t status = H5Dread_chunk(table->id, H5P_DEFAULT, &first, &skipped_filters, stored->items);
#endif
    return status >= 0 && skipped_filters == expected_skips;
}

static bool report_damaged_chunk(const struct h5_table *table, uint64_t chunk, struct error *error)
{
    return h5_damaged(table->file, error,
                      "chunk %" PRIu64 " of \"%s\" is missing or fails its checksum", chunk,
                      table->name);
}

static bool cache_chunk(struct h5_table *table, uint64_t chunk, struct error *error)
{
    struct chunk_shape shape = table->shape;
    if (chunk == table->cached_chunk)
        return true;
    struct codec *codec = &table->file->codec;
    size_t size = shape.rows * shape.row_size;
    size_t count = min_u64(shape.rows, table->rows - chunk * shape.rows);
    ARRAY_RESERVE(&table->chunk, size);
    table->cached_chunk = NO_VALUE;
    /* The last chunk may have been filled after the checkpoint. */
    bool is_raw = table->is_raw && (count == shape.rows || table->file->is_unfinished) &&
                  read_stored_chunk(table, chunk, &table->chunk, SKIPS_BOTH_FILTERS);
    bool ok = is_raw ? table->chunk.count == size
                     : !(table->is_raw && count == shape.rows) &&
                           read_stored_chunk(table, chunk, &codec->stored, 0) &&
                           codec_decode(codec, shape, true, table->chunk.items, count);
    if (!ok)
        return report_damaged_chunk(table, chunk, error);
    table->cached_chunk = chunk;
    return true;
}

bool h5_table_read(struct h5_table *table, uint64_t first, size_t count, void *rows,
                   struct error *error)
{
    struct chunk_shape shape = table->shape;
    if (!range_fits(first, count, table->rows))
        return report_damaged_chunk(table, table->rows / shape.rows, error);
    for (size_t done = 0; done < count;) {
        size_t offset = (first + done) % shape.rows;
        size_t step = min_u64(count - done, shape.rows - offset);
        if (!cache_chunk(table, (first + done) / shape.rows, error))
            return false;
        memcpy((char *)rows + done * shape.row_size, table->chunk.items + offset * shape.row_size,
               step * shape.row_size);
        done += step;
    }
    return true;
}

bool h5_table_read_chunk(struct h5_table *table, uint64_t chunk, size_t count, uint64_t crc32,
                         void *rows, struct error *error)
{
    if (count <= table->shape.rows &&
        read_stored_chunk(table, chunk, &table->file->codec.stored, 0) &&
        codec_decode(&table->file->codec, table->shape, false, rows, count) &&
        libdeflate_crc32(0, rows, count * table->shape.row_size) == crc32)
        return true;
    return report_damaged_chunk(table, chunk, error);
}

void h5_table_close(struct h5_table *table)
{
    if (!table->file)
        return;
    bool writing = table->file->write_error != NULL;
    if (writing)
        h5_table_flush(table);
    herr_t status = table->id >= 0 && !h5_is_frozen(table->file) ? H5Dclose(table->id) : 0;
    if (writing)
        h5_wrote(table->file, status);
    free(table->name);
    free(table->chunk.items);
    *table = (struct h5_table){0};
}
