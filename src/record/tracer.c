#include "record/tracer.h"

#include "binary/elf_file.h"
#include "system/child.h"

#include <strings.h>

enum { TRACER_OWN, TRACER_DRMEMTRACE, TRACER_LACKEY, TRACER_COUNT };

static const struct tracer tracers[TRACER_COUNT] = {
    [TRACER_OWN] = {"hpcmem", true, true, rebuilt_run},
    [TRACER_DRMEMTRACE] = {"drmemtrace", true, false, drmemtrace_run},
    [TRACER_LACKEY] = {"lackey", false, false, lackey_run},
};

static bool was_rebuilt(const char *name)
{
    struct error not_a_program = {0};
    char *path = child_find(name);
    struct elf_file *file = path ? elf_file_open(path, &not_a_program) : NULL;
    bool needs_runtime = file && elf_file_needs(file, RUNTIME_LIBRARY);
    elf_file_close(file);
    free(path);
    return needs_runtime;
}

static const struct tracer *best_available(const struct text_list *command)
{
    /* The program may follow a prefix such as `env` or `numactl`. */
    for (size_t i = 0; i < command->count; i++)
        if (was_rebuilt(command->items[i]))
            return &tracers[TRACER_OWN];
    char *launcher = drmemtrace_find_launcher();
    const struct tracer *best = &tracers[launcher ? TRACER_DRMEMTRACE : TRACER_LACKEY];
    free(launcher);
    return best;
}

static bool check_request(const struct tracer *tracer, const struct recording_request *request,
                          struct error *error)
{
    const struct recording_window *window = &request->window;
    if (window->period && (window->length == 0 || window->length >= window->period))
        return FAIL_USAGE(error, "--period needs a --length that is shorter");
    const char *refused = NULL;
    if (!tracer->takes_window && (window->skip || window->length))
        refused = window->skip ? "--skip" : "--length";
    else if (!tracer->takes_max_size && request->max_size)
        refused = "--max-size";
    return !refused ||
           FAIL_USAGE(error, "the tracer %s cannot honour %s; build the program with hpcmem cc",
                      tracer->name, refused);
}

const struct tracer *tracer_choose(const struct recording_request *request,
                                   const struct text_list *command, struct error *error)
{
    const struct tracer *tracer = request->tracer ? NULL : best_available(command);
    for (size_t i = 0; request->tracer && i < TRACER_COUNT; i++)
        if (strcasecmp(request->tracer, tracers[i].name) == 0)
            tracer = &tracers[i];
    if (!tracer)
        error_set(error, EXIT_USAGE, "--tracer %.200s: choose from hpcmem, drmemtrace, lackey",
                  request->tracer);
    return tracer && check_request(tracer, request, error) ? tracer : NULL;
}
