/* One address space of a perf recording, and where in it a frame's code lies. */
#pragma once

#include "binary/elf_file.h"
#include "import/importer.h"
#include "import/perf/lines.h"

/* `loaded` spans the whole file, for its variables; `code` is what perf mapped. */
struct image_module {
    struct address_range code;
    uint64_t offset; /* of the code, in the file */
    bool has_file;
    struct loaded_module loaded;
};

struct image_modules {
    ARRAY_FIELDS(struct image_module);
};

/* The texts stay in the pool. Without rules, as for the kernel, no file is looked for. */
struct image_module image_module_create(const struct perf_mapping *mapping,
                                        struct path_rules *rules, struct string_pool *texts);

/* Both return NULL if none fits. Later mappings replace earlier ones. A path of NULL fits any. */
const struct image_module *image_module_at(const struct image_modules *modules, const char *path,
                                           uint64_t address);
const struct image_module *image_module_at_offset(const struct image_modules *modules,
                                                  const char *path, uint64_t offset);
