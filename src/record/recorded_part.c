#include "record/recorded_part.h"

#include "machine/topology.h"
#include "system/output.h"
#include "system/path.h"

#include <unistd.h>

static const char NAME[] = "part";

static bool pass_on_failure(const struct recorded_part *part, struct error *error)
{
    return !error_is_set(&part->failure) || FAIL(error, "%s", part->failure.message);
}

static void note_machine(struct trace_part *file)
{
    struct machine machine;
    if (!machine_of_this_node(&machine))
        return;
    char *text = machine_write(&machine);
    trace_part_name_machine(file, text);
    free(text);
}

bool recorded_part_begin(struct recorded_part *part, const char *target,
                         struct part_identity identity, bool replaces, struct error *error)
{
    part->replaces = replaces;
    if (!staging_begin(&part->staging, target, LEFTOVERS_REMOVED, error))
        return false;
    char *path = path_join(part->staging.path, NAME);
    part->file = trace_part_create(path, &part->failure);
    free(path);
    if (part->file) {
        trace_part_name_set(part->file, identity.set, identity.number, identity.parts);
        note_machine(part->file);
    }
    return pass_on_failure(part, error);
}

bool recorded_part_begin_checkpoints(struct recorded_part *part, struct error *error)
{
    trace_part_checkpoint(part->file);
    return pass_on_failure(part, error);
}

static void put_in_place(struct recorded_part *part)
{
    if (!part->is_in_place && !error_is_set(&part->failure))
        part->is_in_place =
            staging_commit_file(&part->staging, NAME, part->replaces, &part->failure);
}

void recorded_part_checkpoint(struct recorded_part *part)
{
    trace_part_checkpoint(part->file);
    /* An earlier recording is not given up for an empty one. */
    if (trace_part_count_rows(part->file, TRACE_SEGMENTS) > 0 || !path_exists(part->staging.target))
        put_in_place(part);
    if (part->is_in_place)
        trace_part_set_path(part->file, part->staging.target);
}

bool recorded_part_end(struct recorded_part *part, struct error *error)
{
    trace_part_close(part->file);
    if (!error_is_set(error))
        put_in_place(part);
    if (!part->is_in_place)
        pass_on_failure(part, error);
    else if (error_is_set(&part->failure))
        diagnose("warning: %s. The trace ends before that.", part->failure.message);
    else if (error_is_set(error))
        unlink(part->staging.target);
    staging_end(&part->staging);
    return !error_is_set(error);
}

bool recorded_part_move(const char *source, const char *target, bool replaces, struct error *error)
{
    struct staging staging = {0};
    if (staging_begin(&staging, target, LEFTOVERS_REMOVED, error) &&
        output_copy_file(source, staging.path, NAME, error) &&
        staging_commit_file(&staging, NAME, replaces, error))
        unlink(source);
    staging_end(&staging);
    if (error_is_set(error))
        error_prefix(error, "the trace stays in %s", source);
    return !error_is_set(error);
}
