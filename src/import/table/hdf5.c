#include "import/formats.h"
#include "import/table/columns.h"
#include "store/user_columns.h"

static bool recognises(const char *path)
{
    struct text_list names = user_columns_list(path);
    bool is_table = table_shape_of(&names) != NO_TABLE;
    text_list_free(&names);
    return is_table;
}

static bool read_table(const char *path, struct import_task *task, struct error *error)
{
    struct user_table table;
    bool ok =
        user_columns_open(&table, path, error) && import_user_table(&table, path, task, error);
    user_columns_close(&table);
    return ok;
}

const struct importer hdf5_table_importer = {
    .name = "HDF5 table",
    .kind = "table",
    .unknown_cause = "for a table, name its datasets " TABLE_SHAPES,
    .recognises_hdf5 = recognises,
    .read_path = read_table,
};
