#include "record/traced_program.h"

#include "import/unit_builder.h"
#include "record/signal_relay.h"
#include "system/child.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

bool traced_program_start(const struct recording *recording, struct text_list *prefix, pid_t *child,
                          struct error *error)
{
    for (size_t i = 0; i < recording->command->count; i++)
        text_list_add(prefix, recording->command->items[i]);
    ARRAY_PUSH(prefix, NULL);
    /* If hpcmem was started with this ignored, the kernel would discard the program's status. */
    signal(SIGCHLD, SIG_DFL);
    signal_relay_hold();
    int cause = child_start(child, (const char *const *)prefix->items, NULL, 0);
    if (cause)
        error_set(error, EXIT_FAILED, "cannot run %s: %s; check its path and permissions",
                  prefix->items[0], strerror(cause));
    else
        signal_relay_aim(*child);
    text_list_free(prefix);
    return cause == 0;
}

void traced_program_ended(struct recording *recording, int status)
{
    /* As a shell reports it. */
    enum { KILLED_BY_SIGNAL = 128 };
    signal_relay_aim(0);
    const char *program = recording->command->items[0];
    if (WIFSIGNALED(status))
        error_set(&recording->outcome, KILLED_BY_SIGNAL + WTERMSIG(status),
                  "%s crashed with signal %d (%s)", program, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        error_set(&recording->outcome, WEXITSTATUS(status), "%s exited with status %d", program,
                  WEXITSTATUS(status));
    if (error_is_set(&recording->outcome))
        recording->outcome_flags = WIFSIGNALED(status) ? PROCESS_CRASHED : PROCESS_FAILED;
}

static void append_option(char **options, const char *name, uint64_t value)
{
    if (value > 0)
        text_append(options, " %s %s", name, format_integer(value).text);
}

void traced_program_note_limits(const struct recording *recording)
{
    struct trace_builder *builder = recording->task->builder;
    const struct recording_window *window = &recording->request->window;
    builder_flag_source(builder, recording->outcome_flags);

    char *options = NULL;
    append_option(&options, "--skip", window->skip);
    append_option(&options, "--length", window->length);
    append_option(&options, "--period", window->period);
    if (!options)
        return;
    /* Without the program's name, so that diff finds it equal for equal windows. */
    char *remark = text_format("Only a part of the run was recorded:%s.", options);
    builder_add_remark(builder, remark);
    free(remark);
    free(options);
}
