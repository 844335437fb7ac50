#include "import/perf/image.h"

#include <string.h>

/* perf gives file offsets. Without the file they are taken for its addresses, as they usually are.
 */
static void fit_to_file(struct image_module *module, const struct elf_file *file)
{
    struct loaded_module *loaded = &module->loaded;
    if (!elf_file_find_bias(file, module->code.start, module->offset, &loaded->bias))
        return;
    loaded->start = loaded->bias + file->extent.start;
    loaded->end = loaded->bias + file->extent.end;
}

struct image_module image_module_create(const struct perf_mapping *mapping,
                                        struct path_rules *rules, struct string_pool *texts)
{
    /* The kernel's is "[kernel.kallsyms]_text". */
    size_t length = mapping->path[0] == '[' ? strcspn(mapping->path, "]") + 1 : SIZE_MAX;
    char *path = text_copy_prefix(mapping->path, min_u64(length, strlen(mapping->path)));
    struct image_module module = {
        .code = {mapping->start, mapping->end},
        .offset = mapping->offset,
        .loaded = {mapping->start, mapping->end, mapping->start - mapping->offset,
                   string_pool_take(texts, path), string_pool_add(texts, mapping->build_id), 0},
    };
    enum elf_absence absence;
    struct elf_file *file =
        rules ? elf_file_find(rules, mapping->path, mapping->build_id, &absence) : NULL;
    module.has_file = file != NULL;
    if (file)
        fit_to_file(&module, file);
    elf_file_close(file);
    return module;
}

const struct image_module *image_module_at(const struct image_modules *modules, const char *path,
                                           uint64_t address)
{
    for (size_t i = modules->count; i-- > 0;) {
        const struct image_module *module = &modules->items[i];
        if (range_holds(module->code, address) && (!path || text_equal(path, module->loaded.path)))
            return module;
    }
    return NULL;
}

const struct image_module *image_module_at_offset(const struct image_modules *modules,
                                                  const char *path, uint64_t offset)
{
    for (size_t i = modules->count; i-- > 0;) {
        const struct image_module *module = &modules->items[i];
        if (offset - module->offset < module->code.end - module->code.start &&
            text_equal(path, module->loaded.path))
            return module;
    }
    return NULL;
}
