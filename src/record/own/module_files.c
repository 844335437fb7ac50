#include "record/own/module_files.h"

#include "runtime/channel.h"
#include "system/path.h"

#include <sys/stat.h>

struct module_files module_files_create(void)
{
    static const struct category_rules none = {0};
    return (struct module_files){.classifier = classifier_create(&none)};
}

/* A script may build a program anew, and run it again. */
static uint32_t identify(struct module_files *files, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    char *identity = text_format("%ju %ju %s", (uintmax_t)status.st_ino,
                                 (uintmax_t)timespec_nanoseconds(status.st_mtim), path);
    uint32_t number = string_pool_number(&files->identities, identity);
    free(identity);
    return number;
}

struct module_file *module_files_find(struct module_files *files, const char *path)
{
    uint32_t number = identify(files, path);
    if (number < files->files.count)
        return files->files.items[number];
    struct module_file *file = allocate(1, sizeof *file);
    file->path = text_copy(path);
    if (*path == '/' && path_is_file(path))
        file->elf = elf_file_release_descriptor(elf_file_open(path, &(struct error){0}));
    file->category = classify_module(&files->classifier, path);
    file->is_tracer = text_equal(path_base_name(path), TRACER_LIBRARY);
    ARRAY_PUSH(&files->files, file);
    return file;
}

void module_files_free(struct module_files *files)
{
    for (size_t i = 0; i < files->files.count; i++) {
        struct module_file *file = files->files.items[i];
        frame_rules_free(&file->rules);
        elf_file_close(file->elf);
        free(file->path);
        free(file);
    }
    free(files->files.items);
    string_pool_free(&files->identities);
    classifier_free(&files->classifier);
}
