#include "system/child.h"

#include "system/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char *child_find(const char *name)
{
    const char *search = getenv("PATH");
    struct text_list folders = text_split(strchr(name, '/') || !search ? "." : search, ":");
    char *found = NULL;
    for (size_t i = 0; !found && i < folders.count; i++) {
        char *path = path_join(folders.items[i], name);
        if (path_is_file(path) && access(path, X_OK) == 0)
            found = path;
        else
            free(path);
    }
    text_list_free(&folders);
    return found;
}

int child_start(pid_t *child, const char *const *arguments, const struct redirection *redirections,
                size_t count)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (size_t i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(&actions, redirections[i].from, redirections[i].to);

    /* hpcmem ignores this signal, and a child would inherit that. */
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    /* The standard declares the strings writable, and promises not to write. */
    union {
        const char *const *given;
        char *const *declared;
    } list = {.given = arguments};
    int cause = posix_spawnp(child, arguments[0], &actions, &attributes, list.declared, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

int child_wait(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool pipe_open(int ends[2], struct error *error)
{
    return pipe2(ends, O_CLOEXEC) == 0 ||
           FAIL(error, "cannot open a pipe: %s; raise ulimit -n", strerror(errno));
}
