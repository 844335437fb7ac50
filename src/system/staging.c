#include "system/staging.h"

#include "system/claim.h"
#include "system/file_tree.h"
#include "system/output.h"
#include "system/path.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 100, RANDOM_LETTERS = 6 };

static const char CLAIM_NAME[] = "claim";
static const char OUTPUT_NAME[] = "output";

static enum claim_state claim_folder(const char *hidden, int *descriptor)
{
    char *path = path_join(hidden, CLAIM_NAME);
    enum claim_state state = claim_take(path, descriptor);
    free(path);
    return state;
}

static bool make_hidden_folder(struct staging *staging, struct error *error)
{
    const char *name = path_base_name(staging->target);
    char *folder = path_folder(staging->target);
    char *hidden = strlen(name) < LONGEST_NAME ? text_format("%s/.%s.partial-XXXXXX", folder, name)
                                               : text_format("%s/.%jx.partial-XXXXXX", folder,
                                                             (uintmax_t)text_hash(0, name));
    bool ok = path_make_folders(folder, error);
    free(folder);
    if (ok && mkdtemp(hidden)) {
        staging->hidden = hidden;
        fatal_removes(hidden);
        staging->path = path_join(hidden, OUTPUT_NAME);
        if (claim_folder(hidden, &staging->claim) == CLAIM_TAKEN && mkdir(staging->path, 0777) == 0)
            return true;
    } else {
        free(hidden);
    }
    if (errno == EACCES || errno == EROFS)
        return FAIL(error, "%s: cannot write there: %s; choose another place with -o",
                    staging->target, strerror(errno));
    return output_failure(staging->target, errno, error);
}

static struct text_list find_namesakes(const char *hidden)
{
    struct text_list found = {0};
    const char *own = path_base_name(hidden);
    size_t length = strlen(own);
    char *folder = path_folder(hidden);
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

/* Each job claims its own folder first, so of two that start together at least one sees the other.
 */
static bool deal_with_namesake(const struct staging *staging, const char *hidden,
                               enum leftovers leftovers, struct error *error)
{
    struct stat status;
    if (lstat(hidden, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return true;
    int claim;
    enum claim_state state = claim_folder(hidden, &claim);
    if (state == CLAIM_HELD)
        return FAIL(error, "%s: another job is writing it; give each job its own -o",
                    staging->target);
    if (state == CLAIM_IN_DOUBT) {
        diagnose("warning: %s: the file system cannot tell whether its job still runs; remove it "
                 "if that has ended",
                 hidden);
        return true;
    }
    char *output = path_join(hidden, OUTPUT_NAME);
    if (leftovers == LEFTOVERS_TAKEN_OVER)
        rename(output, staging->path);
    free(output);
    /* NFS cannot remove a folder while a file in it is open. */
    close(claim);
    remove_tree(hidden);
    return true;
}

bool staging_begin(struct staging *staging, const char *target, enum leftovers leftovers,
                   struct error *error)
{
    staging->target = path_absolute(target);
    if (!make_hidden_folder(staging, error))
        return false;
    struct text_list namesakes = find_namesakes(staging->hidden);
    bool ok = true;
    for (size_t i = 0; ok && i < namesakes.count; i++)
        ok = deal_with_namesake(staging, namesakes.items[i], leftovers, error);
    text_list_free(&namesakes);
    return ok;
}

static bool report_move(const char *target, struct error *error)
{
    bool is_taken = errno == EEXIST || errno == ENOTEMPTY;
    return FAIL(error, "%s: cannot put the finished output in place: %s; choose another -o", target,
                is_taken ? "another job has written it meanwhile" : strerror(errno));
}

static bool sync_parent(const char *path, struct error *error)
{
    char *folder = path_folder(path);
    bool ok = file_sync(folder, error);
    free(folder);
    return ok;
}

static bool swap_folders(const struct staging *staging, struct error *error)
{
    char *old = path_join(staging->hidden, "replaced");
    if (rename(staging->target, old) != 0) {
        report_move(staging->target, error);
    } else if (rename(staging->path, staging->target) != 0) {
        report_move(staging->target, error);
        rename(old, staging->target);
    }
    free(old);
    return !error_is_set(error);
}

bool staging_commit(struct staging *staging, const struct string_pool *replaced,
                    struct error *error)
{
    if (!file_tree_sync(staging->path, error))
        return false;
    memory_begin_finishing();
    if (replaced && path_exists(staging->target)) {
        if (!file_tree_holds_only(staging->target, replaced))
            return file_tree_replace_files(staging->target, replaced, staging->path, error);
        swap_folders(staging, error);
    } else if (rename(staging->path, staging->target) != 0) {
        report_move(staging->target, error);
    }
    return !error_is_set(error) && sync_parent(staging->target, error);
}

bool staging_commit_file(const struct staging *staging, const char *name, bool replace,
                         struct error *error)
{
    char *path = path_join(staging->path, name);
    if (file_sync(path, error)) {
        memory_begin_finishing();
        /* A link never replaces a file, even on NFS. Where there are no links, the claim serves. */
        bool is_linked = !replace && link(path, staging->target) == 0;
        if (!is_linked && ((!replace && errno == EEXIST) || rename(path, staging->target) != 0))
            report_move(staging->target, error);
    }
    free(path);
    return !error_is_set(error) && sync_parent(staging->target, error);
}

static void forget_folder(struct staging *staging)
{
    fatal_removes(NULL);
    free(staging->hidden);
    free(staging->path);
    staging->hidden = staging->path = NULL;
}

void staging_leave(struct staging *staging)
{
    if (!staging->hidden)
        return;
    claim_give_up(staging->claim);
    forget_folder(staging);
}

void staging_end(struct staging *staging)
{
    if (staging->hidden) {
        remove_tree(staging->path);
        close(staging->claim);
        remove_tree(staging->hidden);
        forget_folder(staging);
    }
    free(staging->target);
    staging->target = NULL;
}
