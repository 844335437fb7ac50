#include "store/identify.h"

#include "store/h5_file.h"
#include "store/profile_file.h"
#include "store/trace_part.h"

#include <string.h>

/* HDF5's own test also looks at offset 512 and its doublings. It so takes a tar archive of a part
 * for a part, and is three times slower on a file that is none. */
static bool has_hdf5_signature(const char *path)
{
    static const char signature[8] = {'\x89', 'H', 'D', 'F', '\r', '\n', '\x1a', '\n'};
    char start[sizeof signature];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool found =
        fread(start, sizeof start, 1, file) == 1 && memcmp(start, signature, sizeof start) == 0;
    fclose(file);
    return found;
}

enum stored_kind store_identify(const char *path)
{
    if (!has_hdf5_signature(path))
        return STORED_NOT_HDF5;
    char *name = h5_read_kind(path);
    if (!name)
        return STORED_UNREADABLE;
    enum stored_kind kind = STORED_FOREIGN;
    if (text_equal(name, TRACE_PART_KIND))
        kind = STORED_TRACE;
    else if (text_equal(name, PROFILE_KIND))
        kind = STORED_PROFILE;
    free(name);
    return kind;
}
