#include "record/runtime_files.h"

#include "system/path.h"

char *runtime_file(const char *name, struct error *error)
{
    char *program = path_absolute("/proc/self/exe");
    char *folder = path_folder(program);
    char *built = text_format("%s/%s/%s", folder, HPCMEM_RUNTIME_FOLDER, name);
    char *installed = text_format("%s/../%s/%s", folder, HPCMEM_RUNTIME_FOLDER, name);
    char *found = path_normalize(path_exists(built) ? built : installed);
    if (!path_exists(found)) {
        error_set(error, EXIT_FAILED, "%s: this part of hpcmem is not there; install again", found);
        free(found);
        found = NULL;
    }
    free(installed);
    free(built);
    free(folder);
    free(program);
    return found;
}
