/* Finds .gcda files as sets: the largest folders in which no object file's data occurs twice.
 * There are too many to list them one by one. */
#include "features/gcov/hooks.h"
#include "ingest/folder_walk.h"

#include <stdio.h>
#include <string.h>

/* The .gcda files below a folder, for as long as they may be one set. */
struct gcda_files {
    struct text_list paths;
    struct pair_map by_name; /* (hash of the base name, repeat) to index + 1 */
    bool has_sets;
};

/* What the folders below an unfinished one have shown. */
struct level {
    struct gcda_files below;
    struct text_list possible_sets;
    struct text_list without_data;
};

struct levels {
    ARRAY_FIELDS(struct level);
};

static bool is_gcda(const char *path)
{
    return text_ends_with(path, ".gcda");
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

/* Those beside sets stay, as files like any other. */
static void remove_gcda_files(struct text_list *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (is_gcda(files->items[i]))
            free(files->items[i]);
        else
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
}

static struct gcda_files finish_level(struct level *level, struct text_list *files,
                                      struct text_list *sets)
{
    struct gcda_files below = level->below;
    for (size_t i = 0; i < files->count; i++)
        if (is_gcda(files->items[i]))
            add_gcda(&below, text_copy(files->items[i]));
    below.has_sets |= are_named_for_ranks(&level->possible_sets);
    add_empty_sets(&level->possible_sets, &level->without_data);
    for (size_t i = 0; below.has_sets && i < level->possible_sets.count; i++)
        text_list_add(sets, level->possible_sets.items[i]);
    if (!below.has_sets)
        remove_gcda_files(files);
    text_list_free(&level->possible_sets);
    text_list_free(&level->without_data);
    *level = (struct level){0};
    return below;
}

void gcov_find_sets(void **state, const char *folder, size_t depth, struct text_list *files,
                    struct text_list *sets)
{
    struct levels *levels = *state = *state ? *state : allocate(1, sizeof *levels);
    while (levels->count <= depth)
        ARRAY_PUSH(levels, (struct level){0});
    struct gcda_files below = finish_level(&levels->items[depth], files, sets);
    if (depth > 0) {
        struct level *outer = &levels->items[depth - 1];
        if (!below.has_sets)
            text_list_add(below.paths.count > 0 ? &outer->possible_sets : &outer->without_data,
                          folder);
        take_over(&outer->below, &below);
        return;
    }
    if (!below.has_sets && below.paths.count > 0)
        text_list_add(sets, folder);
    text_list_free(&below.paths);
    pair_map_free(&below.by_name);
    free(levels->items);
    free(levels);
}

bool gcov_list_set(const char *folder, struct text_list *files, struct error *error)
{
    struct text_list all = {0};
    bool ok = folder_walk(folder, &(struct importers){0}, &all, NULL, error);
    for (size_t i = 0; i < all.count; i++)
        if (is_gcda(all.items[i]))
            text_list_add(files, all.items[i]);
    text_list_free(&all);
    return ok;
}
