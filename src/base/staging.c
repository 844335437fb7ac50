#include "base/staging.h"

#include "base/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Global because atexit handlers take no argument. */
static const char *unfinished;

static void remove_unfinished(void)
{
    if (unfinished)
        path_remove_tree(unfinished);
}

static char *make_hidden_sibling(const char *target, struct error *error)
{
    char *folder = path_folder(target);
    char *path = text_format("%s/.%.100s.partial-XXXXXX", folder, path_base_name(target));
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

bool staging_begin(struct staging *staging, const char *target, struct error *error)
{
    staging->target = path_absolute(target);
    staging->path = make_hidden_sibling(staging->target, error);
    if (!staging->path)
        return false;

    /* mkdtemp makes a private folder; results follow the user's umask like any other. */
    mode_t mask = umask(0);
    umask(mask);
    chmod(staging->path, 0777 & ~mask);
    unfinished = staging->path;
    atexit(remove_unfinished);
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

static void forget_path(struct staging *staging)
{
    unfinished = NULL;
    free(staging->path);
    staging->path = NULL;
}

bool staging_commit(struct staging *staging, bool replace, struct error *error)
{
    bool ok = replace && path_exists(staging->target) ? replace_target(staging, error)
                                                      : move(staging->path, staging->target, error);
    if (ok)
        forget_path(staging);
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
    if (staging->path) {
        path_remove_tree(staging->path);
        forget_path(staging);
    }
    free(staging->target);
    staging->target = NULL;
}
