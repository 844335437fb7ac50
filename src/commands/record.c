/* `record`: traces one program into one store part. Under a launcher every rank does that on its
 * own, and the store is complete when all parts are there. `cc` builds a program for it. */
#include "commands/commands.h"
#include "commands/destination.h"
#include "record/compiler.h"
#include "record/signal_relay.h"
#include "record/tracer.h"
#include "team/launcher.h"

#include <unistd.h>

static uint64_t count_ranks(const struct launch *launch)
{
    return max_u64(launch->size, launch->rank + 1);
}

static bool check_store(const struct request *request, const char *part,
                        const struct launch *launch, struct error *error)
{
    if (launch->size > 0 && request_count_traced(&request->recording, launch->size) == 0)
        return FAIL_USAGE(error, "--ranks %.200s: the job has none of these; ranks count from 0",
                          request->recording.ranks);
    if (launch->size == 0 && request->recording.max_store)
        return FAIL_USAGE(error, "--max-store needs the number of ranks, which this launcher does "
                                 "not tell; give each rank a --max-size instead");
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
static uint64_t trace_program(struct request *request, const struct launch *launch,
                              const struct tracer *tracer, struct recording *recording,
                              struct error *error)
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
        .builder = builder_create(trace_part_sink(recording->part->file)),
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
                        const struct tracer *tracer, const char *path, struct error *outcome,
                        struct error *error)
{
    char *set = launch->size != 1 ? name_shared_set(request, launch) : trace_set_name();
    struct recorded_part part = {0};
    struct recording recording = {.request = &request->recording,
                                  .command = &request->operands,
                                  .rank = launch->rank,
                                  .ranks = count_ranks(launch),
                                  .part = &part};
    uint64_t references = 0;
    if (recorded_part_begin(&part, path, (struct part_identity){set, launch->rank, recording.ranks},
                            request->force, error))
        references = trace_program(request, launch, tracer, &recording, error);
    free(set);
    *outcome = recording.outcome;
    if (!recorded_part_end(&part, error))
        return false;
    if (!request->verbosity.is_quiet && !error_is_set(outcome) && !error_is_set(&part.failure))
        diagnose("recorded %s references into %s with the tracer %s", format_count(references).text,
                 request->output, tracer->name);
    return true;
}

static bool check_stage_differs(const char *folder, const char *store, struct error *error)
{
    char *staged = path_absolute(folder);
    char *final = path_absolute(store);
    bool differs = !text_equal(staged, final);
    free(staged);
    free(final);
    return differs || FAIL_USAGE(error,
                                 "%s: --stage leads to the store itself; name a folder on "
                                 "the node's own storage",
                                 folder);
}

/* In a folder of the store's name, which is a store too if the job is killed before the move. */
static bool record_on_stage(struct request *request, const struct launch *launch,
                            const struct tracer *tracer, const char *target, struct error *outcome,
                            struct error *error)
{
    char *store = path_absolute(request->output);
    char *folder = path_join(request->recording.stage, path_base_name(store));
    char *staged = trace_part_path(folder, launch->rank);
    if (path_exists(staged) && (!request->force || !is_own_part(staged)))
        error_set(error, EXIT_FAILED, "%s: exists already; move it away, or choose another --stage",
                  staged);
    else if (path_make_folders(store, error) && path_make_folders(folder, error) &&
             check_stage_differs(folder, store, error) &&
             record_part(request, launch, tracer, staged, outcome, error))
        recorded_part_move(staged, target, request->force, error);
    rmdir(folder);
    free(staged);
    free(folder);
    free(store);
    return !error_is_set(error);
}

bool command_record(struct request *request, const struct team *team, struct error *error)
{
    (void)team;
    struct launch launch = launch_from_environment();
    char *target = trace_part_path(request->output, launch.rank);
    struct error outcome = {0};
    bool was_there = path_exists(request->output);
    request->recording.ranks = request->scan.selection.ranks;
    const struct tracer *tracer = tracer_choose(&request->recording, &request->operands, error);
    bool ok = tracer && check_store(request, target, &launch, error) &&
              signal_relay_prepare(error) &&
              (request->recording.stage ? record_on_stage : record_part)(request, &launch, tracer,
                                                                         target, &outcome, error);
    signal_relay_end();
    free(target);
    if (ok && launch.rank == 0 && launch.size > 0 && request->force)
        remove_surplus_parts(request->output, launch.size);
    /* Succeeds only if nothing was written. */
    if (!ok && !was_there)
        rmdir(request->output);
    if (error_is_set(&outcome)) {
        error_set(error, EXIT_FAILED, "%s; its trace up to that point is in %s", outcome.message,
                  request->output);
        error->status = outcome.status;
    }
    return !error_is_set(error);
}

bool command_cc(struct request *request, const struct team *team, struct error *error)
{
    (void)team;
    return compiler_run(&request->operands, error);
}
