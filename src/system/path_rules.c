#include "system/path_rules.h"

#include <string.h>

static char *without_trailing_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return text_copy_prefix(path, length);
}

void path_rules_replace(struct path_rules *rules, const char *old_prefix, const char *new_prefix)
{
    struct replacement replacement = {without_trailing_slashes(old_prefix), text_copy(new_prefix)};
    ARRAY_PUSH(&rules->replacements, replacement);
}

bool path_rules_search(struct path_rules *rules, const char *folder, const char *copy_folder,
                       struct error *error)
{
    const char *last = path_base_name(folder);
    bool recursive = text_equal(last, "+") || text_equal(last, "*");
    char *named = recursive ? path_folder(folder) : text_copy(folder);
    struct search_folder added = {
        .path = path_absolute(named),
        .recursive = recursive,
        .copy_folder = copy_folder ? text_copy(copy_folder) : NULL,
    };
    ARRAY_PUSH(&rules->folders, added);
    free(named);
    if (!path_is_folder(added.path))
        return FAIL(error, "%s: no such folder to search; correct the -I option", folder);
    return true;
}

/* What follows `prefix` in `path` if it ends on a component boundary, or NULL. */
static const char *after_components(const char *path, const char *prefix)
{
    if (!text_starts_with(path, prefix))
        return NULL;
    const char *rest = path + strlen(prefix);
    if (*rest && *rest != '/' && *prefix && !text_equal(prefix, "/"))
        return NULL;
    return rest + strspn(rest, "/");
}

char *path_rules_rewrite(const struct path_rules *rules, const char *path)
{
    const struct replacement *best = NULL;
    FOR_EACH (const struct replacement, rule, &rules->replacements)
        if (after_components(path, rule->old_prefix) &&
            (!best || strlen(rule->old_prefix) > strlen(best->old_prefix)))
            best = rule;
    /* Names such as <unknown file> and [vdso] are not paths. */
    if (!best || !*path || path[0] == '<' || path[0] == '[')
        return text_copy(path);
    const char *rest = after_components(path, best->old_prefix);
    return *rest ? path_join(best->new_prefix, rest) : text_copy(best->new_prefix);
}

static int compare_base_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    int order = strcmp(path_base_name(a), path_base_name(b));
    return order ? order : text_compare_natural(a, b);
}

static void add_if_file(struct text_list *found, const char *path)
{
    if (path_is_file(path))
        text_list_add(found, path);
}

static void search_tree(struct search_folder *folder, const char *name, struct text_list *found)
{
    if (!folder->listed) {
        folder->files = path_list_tree(folder->path);
        ARRAY_SORT(&folder->files, compare_base_names);
        folder->listed = true;
    }
    char *const *files = folder->files.items;
    size_t low;
    COUNT_LEADING(low, folder->files.count, i, strcmp(path_base_name(files[i]), name) < 0);
    for (; low < folder->files.count && text_equal(path_base_name(files[low]), name); low++)
        add_if_file(found, files[low]);
}

/* Tries FOLDER/a/b/c, FOLDER/b/c and FOLDER/c. */
static void search_tails(const char *folder, const char *path, struct text_list *found)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        char *candidate = path_join(folder, tail);
        add_if_file(found, candidate);
        free(candidate);
    }
}

static size_t shared_trailing_components(const char *a, const char *b)
{
    size_t shared = 0;
    size_t i = strlen(a);
    size_t j = strlen(b);
    for (; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        shared += a[i - 1] == '/';
    return shared + (j == 0 && i > 0 && a[i - 1] == '/');
}

/* An insertion sort, because ties must keep the order of the options. */
static void sort_by_likeness(char **candidates, size_t count, const char *path)
{
    for (size_t i = 1; i < count; i++) {
        char *moved = candidates[i];
        size_t likeness = shared_trailing_components(moved, path);
        size_t at = i;
        for (; at > 0 && shared_trailing_components(candidates[at - 1], path) < likeness; at--)
            candidates[at] = candidates[at - 1];
        candidates[at] = moved;
    }
}

struct text_list path_rules_candidates(struct path_rules *rules, const char *path)
{
    struct text_list found = {0};
    add_if_file(&found, path);
    size_t first_namesake = found.count;
    FOR_EACH (struct search_folder, folder, &rules->folders)
        if (folder->recursive)
            search_tree(folder, path_base_name(path), &found);
        else
            search_tails(folder->path, path, &found);
    if (found.count > first_namesake)
        sort_by_likeness(found.items + first_namesake, found.count - first_namesake, path);
    return found;
}

const char *path_rules_copy_folder(const struct path_rules *rules, const char *path)
{
    const struct search_folder *best = NULL;
    FOR_EACH (const struct search_folder, folder, &rules->folders)
        if (after_components(path, folder->path) &&
            (!best || strlen(folder->path) > strlen(best->path)))
            best = folder;
    return best && best->copy_folder ? best->copy_folder : "src";
}

void path_rules_free(struct path_rules *rules)
{
    for (size_t i = 0; i < rules->replacements.count; i++) {
        free(rules->replacements.items[i].old_prefix);
        free(rules->replacements.items[i].new_prefix);
    }
    for (size_t i = 0; i < rules->folders.count; i++) {
        free(rules->folders.items[i].path);
        free(rules->folders.items[i].copy_folder);
        text_list_free(&rules->folders.items[i].files);
    }
    free(rules->replacements.items);
    free(rules->folders.items);
}
