#include "record/lackey_run.h"

#include "base/child.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Two -v give the load addresses. A forked child would mix its records into the same log. */
static const char VALGRIND_COMMAND[] = "valgrind -v -v --tool=lackey --trace-mem=yes "
                                       "--trace-sched=yes --child-silent-after-fork=yes --vgdb=no";

static bool spawn_valgrind(const struct text_list *command, int log_descriptor, pid_t *child,
                           struct error *error)
{
    struct text_list words = text_split(VALGRIND_COMMAND, " ");
    ARRAY_PUSH(&words, text_format("--log-fd=%d", log_descriptor));
    text_list_add(&words, "--");
    for (size_t i = 0; i < command->count; i++)
        text_list_add(&words, command->items[i]);
    ARRAY_PUSH(&words, NULL);

    int cause = child_start(child, (const char *const *)words.items, NULL, 0);
    text_list_free(&words);
    if (cause)
        return FAIL(error, "cannot run valgrind: %s; install Valgrind, or put it on the PATH",
                    strerror(cause));
    return true;
}

/* Returns whether Valgrind wrote anything. */
static bool import_log(int descriptor, const char *program, struct import_task *task,
                       struct error *error)
{
    char *name = text_format("the trace of %s", program);
    struct byte_stream stream;
    bool started =
        stream_open_descriptor(&stream, descriptor, name, error) && stream.window.size > 0;
    if (started)
        import_stream(&stream, task, error);
    stream_close(&stream);
    free(name);
    return started;
}

static void describe_outcome(const char *program, int status, struct error *outcome)
{
    if (WIFSIGNALED(status))
        error_set(outcome, EXIT_FAILED, "%s crashed with signal %d (%s)%s", program,
                  WTERMSIG(status), strsignal(WTERMSIG(status)),
                  WTERMSIG(status) == SIGILL ? "; Valgrind cannot run AVX-512, so build without it"
                                             : "");
    else if (WEXITSTATUS(status) != 0)
        error_set(outcome, EXIT_FAILED, "%s exited with status %d", program, WEXITSTATUS(status));
}

bool lackey_run(const struct text_list *command, struct import_task *task, struct error *outcome,
                struct error *error)
{
    int ends[2];
    if (!pipe_open(ends, error))
        return false;
    fcntl(ends[1], F_SETFD, 0);
    pid_t child;
    bool spawned = spawn_valgrind(command, ends[1], &child, error);
    close(ends[1]);
    if (!spawned) {
        close(ends[0]);
        return false;
    }

    bool started = import_log(ends[0], command->items[0], task, error);
    if (error_is_set(error))
        kill(child, SIGKILL);
    int status = child_wait(child);
    if (!started)
        return FAIL(error, "%s: Valgrind could not start it; check its path and permissions",
                    command->items[0]);
    describe_outcome(command->items[0], status, outcome);
    if (WIFSIGNALED(status))
        builder_flag_source(task->builder, PROCESS_CRASHED);
    return !error_is_set(error);
}
