#include "structure/ready_made.h"

#include "base/number.h"
#include "system/path.h"

#include <string.h>

void ready_made_list(const char *folder, struct text_list *files)
{
    char *structs = path_join(folder, "structs");
    size_t known = files->count;
    path_list_folder(structs, NULL, files, &(struct error){0});
    paths_sort(files, known);
    free(structs);
}

const char *ready_made_find(const struct text_list *files, const char *module_path)
{
    static const char *const endings[] = {".hpcstruct", "-gpucfg-yes.hpcstruct",
                                          "-gpucfg-no.hpcstruct"};
    const char *module = path_base_name(module_path);
    for (size_t i = 0; i < files->count; i++) {
        const char *name = path_base_name(files->items[i]);
        for (size_t e = 0; text_starts_with(name, module) && e < COUNT_OF(endings); e++)
            if (text_equal(name + strlen(module), endings[e]))
                return files->items[i];
    }
    return NULL;
}
