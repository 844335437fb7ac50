#include "system/readers.h"

#include "system/path.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* Of S_IRWXG and S_IRWXO, those whose members all have the right, such as S_IROTH, to a file. */
static mode_t admitted(const char *path, mode_t right, gid_t group)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    bool admits_own_group = status.st_mode & right << 3;
    if (admits_own_group && status.st_mode & right)
        return S_IRWXG | S_IRWXO;
    /* With an access list, the group's bits are only a mask. */
    bool has_list = getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
    return admits_own_group && status.st_gid == group && !has_list ? S_IRWXG : 0;
}

void limit_readers(int descriptor, const char *copy_path, const char *original)
{
    struct stat copy = {0};
    fstat(descriptor, &copy);
    /* An access list that the copy inherits can name anybody. */
    gid_t group =
        fgetxattr(descriptor, "system.posix_acl_access", NULL, 0) > 0 ? (gid_t)-1 : copy.st_gid;

    char *folder = path_absolute(original);
    mode_t allowed = admitted(folder, S_IROTH, group);
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (!path_is_within(copy_path, folder))
            allowed &= admitted(folder, S_IXOTH, group);
    }
    free(folder);
    fchmod(descriptor, copy.st_mode & (S_IRWXU | allowed));
}
