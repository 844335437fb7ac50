#include "ingest/folder_walk.h"

#include "store/own_files.h"

#include <fnmatch.h>
#include <string.h>

struct walk {
    const struct importers *importers;
    void **states; /* by importer */
    struct text_list *sets;
    struct text_list *files;
    struct pair_map entered;
    struct error *error;
};

static void drop_entries(struct text_list *paths, const struct string_pool *names)
{
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (string_pool_has(names, path_base_name(paths->items[i])))
            free(paths->items[i]);
        else
            paths->items[kept++] = paths->items[i];
    }
    paths->count = kept;
}

static void drop_derived_output(const char *folder, struct text_list *folders,
                                struct text_list *files)
{
    bool has_profile = false;
    for (size_t i = 0; i < files->count; i++)
        has_profile |= text_equal(path_base_name(files->items[i]), PROFILE_FILE);
    if (!has_profile)
        return;
    struct string_pool own = {0};
    struct string_pool entries = {0};
    own_files_find(folder, &own);
    for (size_t i = 0; i < own.strings.count; i++)
        if (!text_equal(own.strings.items[i], PROFILE_FILE))
            string_pool_take(&entries, text_copy_prefix(own.strings.items[i],
                                                        strcspn(own.strings.items[i], "/")));
    drop_entries(folders, &entries);
    drop_entries(files, &entries);
    string_pool_free(&entries);
    string_pool_free(&own);
}

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, path_base_name(path), FNM_EXTMATCH) == 0;
}

static void drop_side_folders(const struct importer *importer, struct text_list *folders,
                              const struct text_list *files)
{
    bool has_own = false;
    for (size_t i = 0; importer->side_folders && !has_own && i < files->count; i++)
        has_own = is_named(files->items[i], importer->own_names);
    struct string_pool names = {0};
    for (size_t i = 0; has_own && i < folders->count; i++)
        if (is_named(folders->items[i], importer->side_folders))
            string_pool_add(&names, path_base_name(folders->items[i]));
    drop_entries(folders, &names);
    string_pool_free(&names);
}

// NOLINTNEXTLINE(misc-no-recursion): the longest path bounds the depth.
static void walk_folder(struct walk *walk, const char *folder, size_t depth)
{
    struct stat status = {0};
    stat(folder, &status);
    if ((*pair_map_slot(&walk->entered, status.st_dev, status.st_ino))++ > 0)
        return;

    struct text_list folders = {0};
    struct text_list files = {0};
    path_list_folder(folder, &folders, &files, walk->error);
    drop_derived_output(folder, &folders, &files);
    FOR_EACH (const struct offered_importer, importer, walk->importers)
        drop_side_folders(importer->type, &folders, &files);
    paths_sort(&folders, 0);
    for (size_t i = 0; i < folders.count && !error_is_set(walk->error); i++)
        walk_folder(walk, folders.items[i], depth + 1);

    for (size_t i = 0; i < walk->importers->count; i++)
        if (walk->importers->items[i].type->find_sets)
            walk->importers->items[i].type->find_sets(&walk->states[i], folder, depth, &files,
                                                      &walk->sets[i]);
    for (size_t i = 0; i < files.count; i++)
        ARRAY_PUSH(walk->files, files.items[i]);
    free(files.items);
    text_list_free(&folders);
}

bool folder_walk(const char *folder, const struct importers *importers, struct text_list *files,
                 struct text_list *sets, struct error *error)
{
    struct walk walk = {importers, allocate(importers->count, sizeof(void *)), sets, files, {0},
                        error};
    walk_folder(&walk, folder, 0);
    paths_sort(files, 0);
    for (size_t i = 0; i < importers->count; i++)
        paths_sort(&sets[i], 0);
    pair_map_free(&walk.entered);
    free(walk.states);
    return !error_is_set(error);
}
