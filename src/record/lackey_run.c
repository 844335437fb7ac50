/* Runs a program under Valgrind's lackey, and imports its log through a pipe. */
#include "import/formats.h"
#include "record/traced_program.h"
#include "system/child.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Two -v give the load addresses. A forked child would mix its records into the same log. */
static const char VALGRIND_COMMAND[] = "valgrind -v -v --tool=lackey --trace-mem=yes "
                                       "--trace-sched=yes --child-silent-after-fork=yes --vgdb=no";

static bool start_valgrind(const struct recording *recording, int log_descriptor, pid_t *child,
                           struct error *error)
{
    char *valgrind = child_find("valgrind");
    bool is_installed = valgrind != NULL;
    free(valgrind);
    if (!is_installed && !HPCMEM_HAS_TRACER)
        return FAIL(error, "cannot run valgrind, which record needs on this processor; install it");
    if (!is_installed)
        return FAIL(error,
                    "cannot run valgrind; link %s dynamically, or install DynamoRIO or Valgrind",
                    recording->command->items[0]);
    struct text_list words = text_split(VALGRIND_COMMAND, " ");
    ARRAY_PUSH(&words, text_format("--log-fd=%d", log_descriptor));
    text_list_add(&words, "--");
    return traced_program_start(recording, &words, child, error);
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
        import_stream(&ONLY_IMPORTER(&lackey_importer), NULL, &stream, task, error);
    stream_close(&stream);
    free(name);
    return started;
}

bool lackey_run(struct recording *recording, struct error *error)
{
    const char *program = recording->command->items[0];
    int ends[2];
    if (!pipe_open(ends, error))
        return false;
    fcntl(ends[1], F_SETFD, 0);
    pid_t child;
    bool spawned = start_valgrind(recording, ends[1], &child, error);
    close(ends[1]);
    if (!spawned) {
        close(ends[0]);
        return false;
    }

    bool started = import_log(ends[0], program, recording->task, error);
    if (error_is_set(error))
        kill(child, SIGKILL);
    int status = child_wait(child);
    traced_program_ended(recording, status);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGILL)
        error_prefix(&recording->outcome,
                     "Valgrind cannot run AVX-512, which the tracer hpcmem can");
    if (!started)
        return FAIL(error, "%s: Valgrind could not start it; check its path and permissions",
                    program);
    traced_program_note_limits(recording);
    return !error_is_set(error);
}
