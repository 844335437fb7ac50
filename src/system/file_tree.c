#include "system/file_tree.h"

#include "system/output.h"
#include "system/path.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct text_list file_tree_leaves(const char *folder)
{
    struct text_list leaves = {0};
    char *root = text_format("%s/", folder);
    FTS *walk = require_memory(fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    bool was_entered = false;
    for (const FTSENT *entry; (entry = fts_read(walk)); was_entered = entry->fts_info == FTS_D)
        if (entry->fts_level > 0 && entry->fts_info != FTS_D &&
            (entry->fts_info != FTS_DP || was_entered))
            text_list_add(&leaves, entry->fts_path + strlen(root));
    if (errno == ENOMEM)
        require_memory(NULL);
    fts_close(walk);
    free(root);
    ARRAY_SORT(&leaves, compare_texts);
    return leaves;
}

bool file_tree_holds_only(const char *folder, const struct string_pool *names)
{
    struct text_list leaves = file_tree_leaves(folder);
    bool only = true;
    for (size_t i = 0; i < leaves.count; i++)
        only &= string_pool_has(names, leaves.items[i]);
    text_list_free(&leaves);
    return only;
}

/* Whether neither the name nor a folder on the way to it is taken by something that stays. */
static bool check_way(const char *folder, const struct string_pool *replaced, const char *name,
                      struct error *error)
{
    for (size_t length = 1; length <= strlen(name) && !error_is_set(error); length++) {
        if (name[length] && name[length] != '/')
            continue;
        char *step = text_copy_prefix(name, length);
        char *path = path_join(folder, step);
        struct stat status;
        if (lstat(path, &status) == 0 && !(name[length] && S_ISDIR(status.st_mode)) &&
            !string_pool_has(replaced, step))
            error_set(error, EXIT_FAILED,
                      "%s: hpcmem did not write it, and the new output needs its place; move it "
                      "away, or choose another -o",
                      path);
        free(path);
        free(step);
    }
    return !error_is_set(error);
}

static void remove_with_empty_folders(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    while (strlen(path) > strlen(folder) && remove(path) == 0)
        *strrchr(path, '/') = '\0';
    free(path);
}

static bool move_in(const char *folder, const char *source, const char *name, struct error *error)
{
    char *from = path_join(source, name);
    char *to = path_join(folder, name);
    char *parent = path_folder(to);
    if (path_make_folders(parent, error) && rename(from, to) != 0)
        output_failure(to, errno, error);
    bool ok = !error_is_set(error) && file_sync(parent, error);
    free(parent);
    free(to);
    free(from);
    return ok;
}

bool file_tree_replace_files(const char *folder, const struct string_pool *replaced,
                             const char *source, struct error *error)
{
    struct text_list old = file_tree_leaves(folder);
    struct text_list fresh = file_tree_leaves(source);
    bool ok = true;
    for (size_t i = 0; ok && i < fresh.count; i++)
        ok = check_way(folder, replaced, fresh.items[i], error);
    for (size_t i = old.count; ok && i-- > 0;)
        if (string_pool_has(replaced, old.items[i]))
            remove_with_empty_folders(folder, old.items[i]);
    for (size_t i = 0; ok && i < fresh.count; i++)
        ok = move_in(folder, source, fresh.items[i], error);
    text_list_free(&fresh);
    text_list_free(&old);
    return ok;
}

bool file_sync(const char *path, struct error *error)
{
    /* Some file systems cannot sync a folder, and a drop box cannot be opened. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = descriptor < 0 ? errno == EACCES : fsync(descriptor) == 0 || errno == EINVAL;
    if (!ok)
        output_failure(path, errno, error);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool file_tree_sync(const char *folder, struct error *error)
{
    char *root = text_copy(folder);
    FTS *walk = require_memory(fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (const FTSENT *entry; !error_is_set(error) && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_DP)
            file_sync(entry->fts_path, error);
    fts_close(walk);
    free(root);
    return !error_is_set(error);
}
