#include "system/path.h"

#include "base/pair_map.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_copy_prefix(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || !*folder)
        return text_copy(name);
    return text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *path_normalize(const char *path)
{
    bool absolute = path[0] == '/';
    struct text_list parts = text_split(path, "/");
    const char **kept = allocate(parts.count, sizeof *kept);
    size_t depth = 0;
    for (size_t i = 0; i < parts.count; i++) {
        bool up = text_equal(parts.items[i], "..");
        if (up && depth > 0 && !text_equal(kept[depth - 1], ".."))
            depth--;
        else if (!text_equal(parts.items[i], ".") && !(up && absolute))
            kept[depth++] = parts.items[i];
    }
    char *normal = NULL;
    for (size_t i = 0; i < depth; i++)
        text_append(&normal, "%s%s", i > 0 || absolute ? "/" : "", kept[i]);
    free(kept);
    text_list_free(&parts);
    return normal ? normal : text_copy(absolute ? "/" : ".");
}

char *path_absolute(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    char *current = getcwd(NULL, 0);
    char *joined = path_join(current ? current : "", path);
    char *normal = path_normalize(joined);
    free(joined);
    free(current);
    return normal;
}

bool path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return text_starts_with(path, folder) &&
           (!path[length] || path[length] == '/' || text_ends_with(folder, "/"));
}

bool path_list_folder(const char *folder, struct text_list *folders, struct text_list *files,
                      struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return FAIL(error, "%s: cannot list the folder: %s", folder, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = path_join(folder, entry->d_name);
        if (entry->d_type == DT_REG || !path_is_folder(path))
            text_list_add(files, path);
        else if (folders && entry->d_name[0] != '.')
            text_list_add(folders, path);
        free(path);
    }
    closedir(listing);
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return text_compare_natural(*(char *const *)left, *(char *const *)right);
}

void paths_sort(struct text_list *paths, size_t first)
{
    if (paths->count > first)
        array_sort(paths->items + first, paths->count - first, sizeof(char *), compare_paths);
}

/* Breadth first, unlike fts, so that a folder keeps its own name when a deeper link leads to it. */
struct text_list path_list_tree(const char *folder)
{
    struct text_list files = {0};
    struct pair_map entered = {0};
    struct text_list folders = {0};
    text_list_add(&folders, folder);
    for (size_t i = 0; i < folders.count; i++) {
        struct stat status = {0};
        stat(folders.items[i], &status);
        if ((*pair_map_slot(&entered, status.st_dev, status.st_ino))++ > 0)
            continue;
        size_t known = folders.count;
        path_list_folder(folders.items[i], &folders, &files, &(struct error){0});
        paths_sort(&folders, known);
    }
    paths_sort(&files, 0);
    text_list_free(&folders);
    pair_map_free(&entered);
    return files;
}

bool path_make_folders(const char *path, struct error *error)
{
    char *partial = text_format("%s/", path);
    bool ok = true;
    for (char *slash = strchr(partial + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int cause = mkdir(partial, 0777) == 0 ? 0 : errno;
        if (cause && !path_is_folder(partial))
            ok = FAIL(error, "%s: cannot create the folder: %s; choose another place with -o",
                      partial, strerror(cause));
        *slash = '/';
    }
    free(partial);
    return ok;
}

bool path_read_file(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    enum { STEP = 1 << 16 };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, "%s: cannot open: %s; check the path", path, strerror(errno));
    size_t got;
    do {
        ARRAY_RESERVE(content, content->count + STEP + 1);
        got = fread(content->items + content->count, 1, STEP, file);
        content->count += got;
    } while (got == STEP && content->count <= limit);
    content->items[content->count] = '\0';
    int cause = ferror(file) ? errno : 0;
    fclose(file);

    if (cause)
        return FAIL(error, "%s: cannot read: %s", path, strerror(cause));
    if (content->count > limit)
        return FAIL(error, "%s: larger than the limit of %s; check that it is the right file", path,
                    format_size(limit).text);
    return true;
}
