#include "record/tracer.h"

#include "binary/elf_file.h"
#include "system/child.h"

#include <strings.h>

enum { TRACER_OWN, TRACER_DRMEMTRACE, TRACER_LACKEY, TRACER_COUNT };

static const struct tracer tracers[TRACER_COUNT] = {
    [TRACER_OWN] = {OWN_TRACER, true, true, own_run},
    [TRACER_DRMEMTRACE] = {"drmemtrace", true, false, drmemtrace_run},
    [TRACER_LACKEY] = {"lackey", false, false, lackey_run},
};

/* Returns NULL if nothing speaks against hpcmem's own tracer. */
static const char *obstacle_to_own(const char *name)
{
    if (!HPCMEM_HAS_TRACER)
        return "is for a processor that hpcmem cannot translate";
    char *path = child_find(name);
    struct elf_file *file = path ? elf_file_open(path, &(struct error){0}) : NULL;
    GElf_Shdr header;
    bool is_static =
        file && file->header.e_shnum > 0 && !elf_file_section(file, ".interp", &header);
    elf_file_close(file);
    free(path);
    return is_static ? "is static" : NULL;
}

static const struct tracer *best_available(const char *program)
{
    if (!obstacle_to_own(program))
        return &tracers[TRACER_OWN];
    char *launcher = drmemtrace_find_launcher();
    const struct tracer *best = &tracers[launcher ? TRACER_DRMEMTRACE : TRACER_LACKEY];
    free(launcher);
    return best;
}

static const char *find_refused_option(const struct tracer *tracer,
                                       const struct recording_request *request)
{
    const struct {
        const char *name;
        bool is_refused;
    } options[] = {
        {"--skip", !tracer->takes_window && request->window.skip},
        {"--length", !tracer->takes_window && request->window.length},
        {"--overhead", !tracer->takes_budget && request->overhead > 0},
        {"--burst", !tracer->takes_budget && request->burst},
        {"--ranks", !tracer->takes_budget && request->ranks},
        {"--max-size", !tracer->takes_budget && request->max_size},
        {"--max-store", !tracer->takes_budget && request->max_store},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_refused)
            return options[i].name;
    return NULL;
}

static bool check_request(const struct tracer *tracer, const struct recording_request *request,
                          const char *program, struct error *error)
{
    const struct recording_window *window = &request->window;
    if (window->period && (window->length == 0 || window->length >= window->period))
        return FAIL_USAGE(error, "--period needs a --length that is shorter");
    if (request_is_whole(request) && (request->overhead > 0 || request->burst))
        return FAIL_USAGE(error, "--whole, --skip and --length translate throughout, so they go "
                                 "with neither --overhead nor --burst");
    const char *obstacle = obstacle_to_own(program);
    if (tracer == &tracers[TRACER_OWN] && obstacle)
        return FAIL(error, "%s %s; record it with --tracer drmemtrace or lackey", program,
                    obstacle);
    const char *refused = find_refused_option(tracer, request);
    return !refused ||
           FAIL_USAGE(error, "the tracer %s cannot honour %s; that takes the tracer hpcmem, and %s",
                      tracer->name, refused,
                      HPCMEM_HAS_TRACER ? "a program that is linked dynamically"
                                        : "an x86-64 or AArch64 processor");
}

const struct tracer *tracer_choose(const struct recording_request *request,
                                   const struct text_list *command, struct error *error)
{
    const char *program = command->items[0];
    const struct tracer *tracer = request->tracer ? NULL : best_available(program);
    for (size_t i = 0; request->tracer && i < TRACER_COUNT; i++)
        if (strcasecmp(request->tracer, tracers[i].name) == 0)
            tracer = &tracers[i];
    if (!tracer)
        error_set(error, EXIT_USAGE, "--tracer %.200s: choose from hpcmem, drmemtrace, lackey",
                  request->tracer);
    return tracer && check_request(tracer, request, program, error) ? tracer : NULL;
}
