#include "system/claim.h"

#include "system/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <unistd.h>

bool locks_are_local(const char *path, const char *mount_table)
{
    /* Those of nfs(5), mount.lustre(8) and mount.cifs(8). */
    static const char *const options[] = {"nolock", "local_lock=all", "local_lock=posix",
                                          "localflock", "nobrl"};
    bool are_local = false;
    size_t longest = 0;
    FILE *mounts = setmntent(mount_table, "re");
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if (!path_is_within(path, mount->mnt_dir) || strlen(mount->mnt_dir) < longest)
            continue;
        longest = strlen(mount->mnt_dir);
        are_local = false;
        for (size_t i = 0; i < COUNT_OF(options); i++)
            are_local |= hasmntopt(mount, options[i]) != NULL;
    }
    if (mounts)
        endmntent(mounts);
    return are_local;
}

static enum claim_state judge(const char *path, int descriptor, const char *host)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool has_lock = fcntl(descriptor, F_OFD_SETLK, &whole) == 0;
    if (!has_lock && (errno == EAGAIN || errno == EACCES))
        return CLAIM_HELD;

    char holder[HOST_NAME_MAX + 1] = "";
    if (read(descriptor, holder, HOST_NAME_MAX) == 0)
        return CLAIM_TAKEN;
    bool holder_is_gone =
        has_lock && (text_equal(holder, host) || !locks_are_local(path, "/proc/self/mounts"));
    return holder_is_gone ? CLAIM_TAKEN : CLAIM_IN_DOUBT;
}

enum claim_state claim_take(const char *path, int *descriptor)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    *descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (*descriptor < 0)
        return CLAIM_IN_DOUBT;

    enum claim_state state = judge(path, *descriptor, host);
    if (state == CLAIM_TAKEN &&
        (lseek(*descriptor, 0, SEEK_SET) != 0 || write(*descriptor, host, strlen(host) + 1) < 0 ||
         fsync(*descriptor) != 0))
        state = CLAIM_IN_DOUBT;
    if (state != CLAIM_TAKEN) {
        int cause = errno;
        close(*descriptor);
        *descriptor = -1;
        errno = cause;
    }
    return state;
}

void claim_give_up(int descriptor)
{
    if (ftruncate(descriptor, 0) == 0)
        fsync(descriptor);
    close(descriptor);
}
