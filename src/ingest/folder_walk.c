#include "ingest/folder_walk.h"

#include "import/importer.h"
#include "system/path.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct walk {
    struct folder_content *content;
    bool finds_sets; /* or else .gcda files are files like any other */
    struct pair_map entered;
    struct error *error;
};

/* The .gcda files below a folder, for as long as they may be one set. */
struct gcda_files {
    struct text_list paths;
    struct pair_map by_name; /* (hash of the base name, repeat) to index + 1 */
    bool has_sets;
};

static bool is_gcda(const char *path)
{
    return text_ends_with(path, ".gcda");
}

static void drop_derived_output(const char *folder, struct text_list *paths)
{
    static const char *const derived[] = {"tables", "gcda", "experiment.csv",
                                          "callgrind.out.hpcmem"};
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        bool is_derived = false;
        for (size_t d = 0; d < COUNT_OF(derived); d++)
            is_derived |= text_equal(path_base_name(paths->items[i]), derived[d]);
        char *profile = is_derived ? path_join(folder, "profile.h5") : NULL;
        if (profile && path_is_file(profile))
            free(paths->items[i]);
        else
            paths->items[kept++] = paths->items[i];
        free(profile);
    }
    paths->count = kept;
}

static uint32_t read_stamp(const char *path)
{
    uint32_t words[3] = {0};
    FILE *file = fopen(path, "rbe");
    bool has_stamp = file && fread(words, sizeof words, 1, file) == 1;
    if (file)
        fclose(file);
    return has_stamp ? words[2] : 0;
}

/* Such folders are sets even if they share no object file, as when one of two is stale. */
static bool are_named_for_ranks(const struct text_list *folders)
{
    bool all = folders->count > 0;
    for (size_t i = 0; all && i < folders->count; i++) {
        const char *name = path_base_name(folders->items[i]);
        all = rank_in_name(name) != NO_VALUE ||
              (folders->count > 1 && !name[strspn(name, "0123456789")]);
    }
    return all;
}

static uint64_t hash_without_digits(const char *path)
{
    uint64_t hash = 0;
    for (const char *at = path_base_name(path); *at; at++)
        hash = isdigit((unsigned char)*at) ? hash : hash_pair(hash, (unsigned char)*at);
    return hash;
}

/* A folder without data, but named as the ranks' sets beside it are, is the set of a lost rank. */
static void add_empty_sets(struct text_list *sets, const struct text_list *without_data)
{
    if (sets->count == 0 || !are_named_for_ranks(sets))
        return;
    uint64_t pattern = hash_without_digits(sets->items[0]);
    for (size_t i = 0; i < without_data->count; i++)
        if (hash_without_digits(without_data->items[i]) == pattern)
            text_list_add(sets, without_data->items[i]);
}

/* Takes over the path. Namesakes are one object file's if one compilation made both. */
static void add_gcda(struct gcda_files *files, char *path)
{
    enum { MOST_COMPARISONS = 16 };
    ARRAY_PUSH(&files->paths, path);
    uint64_t name = text_hash(0, path_base_name(path));
    for (uint64_t repeat = 0; !files->has_sets && repeat < MOST_COMPARISONS; repeat++) {
        uint64_t *slot = pair_map_slot(&files->by_name, name, repeat);
        if (*slot == 0) {
            *slot = files->paths.count;
            return;
        }
        files->has_sets = read_stamp(files->paths.items[*slot - 1]) == read_stamp(path);
    }
}

static void take_over(struct gcda_files *files, struct gcda_files *inner)
{
    files->has_sets |= inner->has_sets;
    for (size_t i = 0; i < inner->paths.count; i++) {
        if (files->has_sets)
            free(inner->paths.items[i]);
        else
            add_gcda(files, inner->paths.items[i]);
    }
    free(inner->paths.items);
    pair_map_free(&inner->by_name);
}

// NOLINTNEXTLINE(misc-no-recursion): the longest path bounds the depth.
static struct gcda_files walk_folder(struct walk *walk, const char *folder)
{
    struct gcda_files below = {0};
    struct stat status = {0};
    stat(folder, &status);
    if ((*pair_map_slot(&walk->entered, status.st_dev, status.st_ino))++ > 0)
        return below;

    struct text_list folders = {0};
    struct text_list files = {0};
    path_list_folder(folder, &folders, &files, walk->error);
    drop_derived_output(folder, &folders);
    drop_derived_output(folder, &files);
    paths_sort(&folders, 0);
    for (size_t i = 0; walk->finds_sets && i < files.count; i++)
        if (is_gcda(files.items[i]))
            add_gcda(&below, text_copy(files.items[i]));

    struct text_list possible_sets = {0};
    struct text_list without_data = {0};
    for (size_t i = 0; i < folders.count && !error_is_set(walk->error); i++) {
        struct gcda_files inner = walk_folder(walk, folders.items[i]);
        if (!inner.has_sets)
            text_list_add(inner.paths.count > 0 ? &possible_sets : &without_data, folders.items[i]);
        take_over(&below, &inner);
    }

    below.has_sets |= are_named_for_ranks(&possible_sets);
    add_empty_sets(&possible_sets, &without_data);
    for (size_t i = 0; below.has_sets && i < possible_sets.count; i++)
        text_list_add(&walk->content->gcov_sets, possible_sets.items[i]);
    for (size_t i = 0; i < files.count; i++)
        if (!is_gcda(files.items[i]) || below.has_sets || !walk->finds_sets)
            text_list_add(&walk->content->files, files.items[i]);
    text_list_free(&possible_sets);
    text_list_free(&without_data);
    text_list_free(&files);
    text_list_free(&folders);
    return below;
}

static bool walk_all(struct walk walk, const char *folder)
{
    struct gcda_files all = walk_folder(&walk, folder);
    if (!all.has_sets && all.paths.count > 0)
        text_list_add(&walk.content->gcov_sets, folder);
    paths_sort(&walk.content->files, 0);
    paths_sort(&walk.content->gcov_sets, 0);
    text_list_free(&all.paths);
    pair_map_free(&all.by_name);
    pair_map_free(&walk.entered);
    return !error_is_set(walk.error);
}

bool folder_walk(const char *folder, struct folder_content *content, struct error *error)
{
    *content = (struct folder_content){0};
    return walk_all((struct walk){.content = content, .finds_sets = true, .error = error}, folder);
}

bool gcov_set_list(const char *folder, struct text_list *files, struct error *error)
{
    struct folder_content content = {0};
    bool ok = walk_all((struct walk){.content = &content, .error = error}, folder);
    for (size_t i = 0; i < content.files.count; i++)
        if (is_gcda(content.files.items[i]))
            text_list_add(files, content.files.items[i]);
    text_list_free(&content.files);
    return ok;
}
