#include "base/staging.h"

#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 100, RANDOM_LETTERS = 6 };

static char *make_hidden_sibling(const char *target, struct error *error)
{
    char *folder = path_folder(target);
    char *path =
        text_format("%s/.%.*s.partial-XXXXXX", folder, LONGEST_NAME, path_base_name(target));
    bool ok = path_make_folders(folder, error);
    if (ok && !mkdtemp(path))
        ok = FAIL(error, "%s: cannot write there: %s; choose another place with -o", target,
                  strerror(errno));
    free(folder);
    if (ok)
        return path;
    free(path);
    return NULL;
}

/* Returns a descriptor that holds the lock, or -1 if another process has it. On a file system
 * without locks, every folder counts as free. */
static int lock_folder(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return descriptor;
    close(descriptor);
    return -1;
}

static struct text_list find_leftovers(const char *own_path)
{
    struct text_list found = {0};
    const char *own = path_base_name(own_path);
    size_t length = strlen(own);
    char *folder = path_folder(own_path);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strlen(entry->d_name) == length && !text_equal(entry->d_name, own) &&
            strncmp(entry->d_name, own, length - RANDOM_LETTERS) == 0)
            ARRAY_PUSH(&found, path_join(folder, entry->d_name));
    if (listing)
        closedir(listing);
    free(folder);
    return found;
}

/* Taking over is a renaming, so that a job that still runs unnoticed cannot write along. */
static void deal_with_leftovers(const struct staging *staging, enum leftovers leftovers)
{
    if (strlen(path_base_name(staging->target)) >= LONGEST_NAME)
        return;
    struct text_list paths = find_leftovers(staging->path);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        int descriptor = lock_folder(paths.items[i]);
        if (descriptor < 0)
            continue;
        if (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
            (leftovers == LEFTOVERS_REMOVED || rename(paths.items[i], staging->path) != 0))
            path_remove_tree(paths.items[i]);
        close(descriptor);
    }
    text_list_free(&paths);
}

bool staging_begin(struct staging *staging, const char *target, enum leftovers leftovers,
                   struct error *error)
{
    staging->target = path_absolute(target);
    staging->path = make_hidden_sibling(staging->target, error);
    if (!staging->path)
        return false;
    fatal_removes(staging->path);
    deal_with_leftovers(staging, leftovers);
    staging->descriptor = lock_folder(staging->path);

    /* mkdtemp makes a private folder; results follow the user's umask like any other. */
    mode_t mask = umask(0);
    umask(mask);
    chmod(staging->path, 0777 & ~mask);
    return true;
}

static bool move(const char *from, const char *to, struct error *error)
{
    if (rename(from, to) != 0)
        return FAIL(error, "%s: cannot put the finished output in place: %s", to, strerror(errno));
    return true;
}

static bool replace_target(const struct staging *staging, struct error *error)
{
    char *old = make_hidden_sibling(staging->target, error);
    if (!old)
        return false;
    bool set_aside = move(staging->target, old, error);
    bool replaced = set_aside && move(staging->path, staging->target, error);
    if (set_aside && !replaced)
        rename(old, staging->target);
    else
        path_remove_tree(old);
    free(old);
    return replaced;
}

void staging_leave(struct staging *staging)
{
    if (!staging->path)
        return;
    fatal_removes(NULL);
    if (staging->descriptor >= 0)
        close(staging->descriptor);
    free(staging->path);
    staging->path = NULL;
}

static bool is_still_ours(const struct staging *staging)
{
    struct stat locked;
    struct stat named;
    return fstat(staging->descriptor, &locked) == 0 && stat(staging->path, &named) == 0 &&
           locked.st_ino == named.st_ino;
}

bool staging_commit(struct staging *staging, bool replace, struct error *error)
{
    if (!is_still_ours(staging))
        return FAIL(
            error, "%s: another job has taken over the unfinished output; give each job its own -o",
            staging->target);
    bool ok = replace && path_exists(staging->target) ? replace_target(staging, error)
                                                      : move(staging->path, staging->target, error);
    if (ok)
        staging_leave(staging);
    return ok;
}

bool staging_commit_file(const struct staging *staging, const char *name, struct error *error)
{
    char *path = path_join(staging->path, name);
    bool ok = move(path, staging->target, error);
    free(path);
    return ok;
}

void staging_end(struct staging *staging)
{
    if (staging->path)
        path_remove_tree(staging->path);
    staging_leave(staging);
    free(staging->target);
    staging->target = NULL;
}
