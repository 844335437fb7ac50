/* `record`: traces one program into one store part. Under a launcher every rank does that on its
 * own, and the store is complete when all parts are there. `cc` builds a program for it. */
#include "commands/commands.h"
#include "commands/destination.h"
#include "record/compiler.h"
#include "store/trace_part.h"
#include "team/launcher.h"

static bool check_store(const struct request *request, const char *part,
                        const struct launch *launch, struct error *error)
{
    if (launch->size > 0 && launch->rank >= launch->size)
        return FAIL(error, "the launcher's rank is not below its size; use mpirun or srun");
    if (launch->size == 0 && launch->rank == 0)
        diagnose("warning: the launcher does not tell how many ranks there are, so check with "
                 "hpcmem info that the last ones reached the store");
    if (path_exists(request->output) &&
        (!folder_is_store(request->output) || (path_exists(part) && !is_own_part(part))))
        return FAIL(error, "%s: exists and is not an hpcmem store; choose another -o",
                    request->output);
    if (path_exists(part) && !request->force)
        return FAIL(error, "%s: exists already; choose another -o, or replace it with --force",
                    request->output);
    return true;
}

/* Parts that an earlier run on more ranks left behind. */
static void remove_surplus_parts(const char *store, uint64_t parts)
{
    for (bool removed = true; removed; parts++) {
        char *path = trace_part_path(store, parts);
        removed = is_own_part(path) && unlink(path) == 0;
        free(path);
    }
}

/* Returns the number of references. */
static uint64_t trace_into(struct trace_part *part, struct request *request,
                           const struct launch *launch, const struct tracer *tracer,
                           struct recording *recording, struct error *error)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct progress progress;
    struct team alone = TEAM_OF_ONE;
    char *phase = text_format("record with %s", tracer->name);
    progress_begin(&progress, &alone, phase, 0,
                   launch->rank == 0 ? verbosity_display(request->verbosity) : PROGRESS_NEVER);
    struct import_task task = {
        .end_piece = NO_VALUE,
        .rank = launch->launched ? launch->rank : NO_VALUE,
        .host = host,
        .live_command = request->operands.items[0],
        .rules = &request->rules,
        .builder = builder_create(trace_part_sink(part)),
        .progress = &progress,
    };
    recording->task = &task;
    tracer->run(recording, error);
    recording->task = NULL;
    builder_end_segment(task.builder);
    uint64_t references = task.builder->references;
    builder_finish(task.builder);
    progress_end(&progress, error_is_set(error));
    free(phase);
    return references;
}

/* Ranks cannot agree on a random name. Some launchers give no job id, so the path helps. */
static char *name_shared_set(const struct request *request, const struct launch *launch)
{
    char *store = path_absolute(request->output);
    char *name = text_format("job %s in %s", launch->job, store);
    free(store);
    return name;
}

static bool record_part(struct request *request, const struct launch *launch,
                        const struct tracer *tracer, struct staging *staging, struct error *outcome,
                        struct error *error)
{
    static const char name[] = "part";
    char *set = launch->size != 1 ? name_shared_set(request, launch) : trace_set_name();
    char *path = path_join(staging->path, name);
    struct trace_part *part = trace_part_create(path, error);
    struct recording recording = {.request = &request->recording,
                                  .command = &request->operands,
                                  .part_path = path,
                                  .scratch = staging->path};
    uint64_t references = part ? trace_into(part, request, launch, tracer, &recording, error) : 0;
    *outcome = recording.outcome;
    trace_part_close(part);
    bool ok =
        !error_is_set(error) && trace_part_join_set(path, set, launch->rank,
                                                    max_u64(launch->size, launch->rank + 1), error);
    free(path);
    free(set);
    if (!ok || !staging_commit_file(staging, name, request->force, error))
        return false;
    if (launch->rank == 0 && launch->size > 0 && request->force)
        remove_surplus_parts(request->output, launch->size);
    if (!request->verbosity.is_quiet && !error_is_set(outcome))
        diagnose("recorded %s references into %s with the tracer %s", format_count(references).text,
                 request->output, tracer->name);
    return true;
}

bool command_record(struct request *request, const struct team *team, struct error *error)
{
    (void)team;
    struct launch launch = launch_from_environment();
    char *target = trace_part_path(request->output, launch.rank);
    struct staging staging = {0};
    struct error outcome = {0};
    bool was_there = path_exists(request->output);
    const struct tracer *tracer = tracer_choose(&request->recording, &request->operands, error);
    if (tracer && check_store(request, target, &launch, error) &&
        staging_begin(&staging, target, LEFTOVERS_REMOVED, error))
        record_part(request, &launch, tracer, &staging, &outcome, error);
    staging_end(&staging);
    free(target);
    /* Succeeds only if nothing was written. */
    if (error_is_set(error) && !was_there)
        rmdir(request->output);
    if (error_is_set(&outcome))
        error_set(error, EXIT_FAILED, "%s; its trace up to that point is in %s", outcome.message,
                  request->output);
    return !error_is_set(error);
}

bool command_cc(struct request *request, const struct team *team, struct error *error)
{
    (void)team;
    return compiler_run(&request->operands, error);
}
