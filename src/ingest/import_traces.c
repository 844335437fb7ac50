/* The parallel import: each rank converts a stretch of the inputs into store parts. */
#include "import/unit_builder.h"
#include "ingest/import_plan.h"
#include "ingest/inputs.h"
#include "system/interruption.h"

/* A killed import loses its open parts. In units of work, these are about half a second and two
 * minutes. */
#define SMALLEST_PART (UINT64_C(1) << 27)
#define LARGEST_PART (UINT64_C(1) << 35)
enum { PARTS_PER_RANK = 8 };

struct worker {
    const struct importers *importers;
    void **states; /* by importer */
    const struct import_inputs *inputs;
    struct import_parts *parts;
    struct import_task shared; /* what all tasks have in common */
    uint64_t part_size;
    struct error *error;

    struct trace_part *part; /* NULL unless one is open */
    struct finished_part content;
    uint64_t part_work;
};

static void end_part(struct worker *worker)
{
    if (!worker->part)
        return;
    worker->content.segments = worker->shared.builder->rows[TRACE_SEGMENTS];
    builder_finish(worker->shared.builder);
    import_parts_end(worker->parts, worker->part, worker->content, worker->error);
    worker->part = NULL;
}

/* Goes on with the open part if the assignment follows it, and a piece of it fits. */
static bool provide_part(struct worker *worker, const struct assignment *assignment)
{
    uint64_t first = worker->inputs->first_pieces[assignment->file] + assignment->first_piece;
    uint64_t piece_work = assignment->work / (assignment->end_piece - assignment->first_piece);
    if (worker->content.end_piece != first || worker->part_work + piece_work > worker->part_size)
        end_part(worker);
    if (worker->part || error_is_set(worker->error))
        return worker->part != NULL;

    worker->part = import_parts_begin(worker->parts, first, worker->error);
    worker->content.first_piece = first;
    worker->part_work = 0;
    if (worker->part)
        worker->shared.builder = builder_create(trace_part_sink(worker->part));
    return worker->part != NULL;
}

static bool read_file(const struct worker *worker, struct import_task *task)
{
    const struct trace_file *file = &task->all_files->items[task->file_number];
    if (file->importer && file->importer->read_path) {
        task->settings = worker->importers->items[file->probe.importer].settings;
        task->state = &worker->states[file->probe.importer];
        bool ok = file->importer->read_path(file->path, task, worker->error);
        builder_end_segment(task->builder);
        progress_advance(task->progress, file->probe.work, 0);
        return ok;
    }
    struct byte_stream stream;
    bool ok = stream_open(&stream, file->path, worker->error) &&
              import_stream(worker->importers, worker->states, &stream, task, worker->error);
    stream_close(&stream);
    return ok;
}

static void release_states(struct worker *worker)
{
    for (size_t i = 0; i < worker->importers->count; i++) {
        if (worker->states[i])
            worker->importers->items[i].type->release_state(worker->states[i]);
        worker->states[i] = NULL;
    }
}

/* Adds the first of the assignment's pieces to the open part, and leaves the others in it. */
static void import_some(struct worker *worker, struct assignment *assignment)
{
    uint64_t file = assignment->file;
    uint64_t pieces = worker->inputs->files->items[file].probe.pieces;
    struct import_task task = worker->shared;
    task.file_number = file;
    task.rank = worker->inputs->ranks[file];
    task.first_piece = assignment->first_piece;
    task.end_piece = assignment->end_piece < pieces ? assignment->end_piece : NO_VALUE;
    task.work_until_pause = pieces > 1 ? worker->part_size - worker->part_work + 1 : 0;

    if (worker->inputs->damage[file]) {
        char *remark =
            text_format("A damaged input was left out: %s.", worker->inputs->damage[file]);
        builder_add_remark(task.builder, remark);
        free(remark);
    } else {
        read_file(worker, &task);
    }

    uint64_t end = min_u64(task.end_piece, pieces);
    bool has_paused = end < assignment->end_piece;
    worker->part_work += has_paused ? worker->part_size : assignment->work;
    worker->content.end_piece = worker->inputs->first_pieces[file] + end;
    assignment->work -= min_u64(assignment->work, task.reported_work);
    assignment->first_piece = end;
}

static bool should_stop(const struct worker *worker)
{
    return error_is_set(worker->error) || import_was_abandoned(&worker->shared) ||
           progress_is_interrupted(worker->shared.progress);
}

/* For a part whose latest input was not read to its end. */
static void give_up_part(struct worker *worker)
{
    builder_finish(worker->shared.builder);
    import_parts_give_up(worker->parts, worker->part, worker->content.first_piece);
    worker->part = NULL;
    *worker->error = (struct error){0};
    release_states(worker);
}

static void import_assignment(struct worker *worker, struct assignment assignment,
                              struct buffer *damage)
{
    struct error *error = worker->error;
    while (assignment.first_piece < assignment.end_piece && !should_stop(worker) &&
           provide_part(worker, &assignment)) {
        import_some(worker, &assignment);
        bool is_cut_off =
            import_was_abandoned(&worker->shared) || (error_is_set(error) && interruption_came());
        bool is_damaged =
            !is_cut_off && damage && error_is_set(error) && !trace_part_write_failed(worker->part);
        if (is_damaged) {
            pack_u64(damage, assignment.file);
            pack_text(damage, error->message);
        }
        if (is_damaged || (is_cut_off && (interruption_came() || !error_is_set(error)))) {
            give_up_part(worker);
            return;
        }
    }
}

/* Converts one rank's assignments into parts.
 * With --keep-going, a damaged input is no failure: its file's number and the message are packed
 * into `damage`, and the part that was being written is given up. After a signal, it returns with
 * what it could finish. */
static bool import_assignments(const struct import_plan *plan, const struct import_inputs *inputs,
                               struct import_parts *parts, const struct ingest *ingest,
                               struct progress *progress, struct buffer *damage,
                               struct error *error)
{
    struct worker worker = {
        .importers = &ingest->importers,
        .states = allocate(ingest->importers.count, sizeof(void *)),
        .inputs = inputs,
        .parts = parts,
        .shared = {.all_files = inputs->files,
                   .host = "",
                   .rules = ingest->rules,
                   .progress = progress},
        .part_size = min_u64(max_u64(plan->work / PARTS_PER_RANK, SMALLEST_PART), LARGEST_PART),
        .error = error,
    };
    for (size_t i = 0; i < plan->assignments.count; i++)
        import_assignment(&worker, plan->assignments.items[i],
                          ingest->settings.keeps_going ? damage : NULL);
    end_part(&worker);
    release_states(&worker);
    free(worker.states);
    return !error_is_set(error);
}

/* Collective. Ranks find damage in any order, but the lowest has a file's first. Returns whether
 * there was any, which leaves pieces to be imported again. */
static bool leave_out_damaged(struct import_inputs *inputs, struct import_parts *parts,
                              struct buffer *damage, struct error *error)
{
    team_gather_all(parts->team, damage);
    for (struct unpacker unpacker = {.buffer = damage}; unpack_has_more(&unpacker);) {
        uint64_t file = unpack_u64(&unpacker);
        const char *message = unpack_text(&unpacker);
        if (inputs->damage[file])
            continue;
        inputs->damage[file] = text_copy(message);
        import_parts_discard(parts, inputs->first_pieces[file], inputs->first_pieces[file + 1]);
    }
    /* No rank may write a part anew before the old one is gone. */
    return team_agree(parts->team, error) && damage->count > 0;
}

/* Collective. Returns whether another round is needed. */
static bool run_round(struct import_inputs *inputs, struct import_parts *parts,
                      const struct ingest *ingest, struct error *error)
{
    struct import_plan plan = import_plan_make(inputs, parts);
    struct buffer damage = {0};
    struct progress progress;
    progress_begin(&progress, parts->team, "import", plan.total_work,
                   verbosity_display(ingest->verbosity));
    interruption_watch();
    bool ok = import_assignments(&plan, inputs, parts, ingest, &progress, &damage, error);
    progress_end(&progress, !ok);
    interruption_unwatch();
    interruption_report("import", "its finished parts are kept, so run the same command again",
                        error);

    import_parts_share(parts);
    bool goes_on = leave_out_damaged(inputs, parts, &damage, error);
    free(damage.items);
    free(plan.assignments.items);
    return goes_on;
}

static bool check_content(const struct import_inputs *inputs, const struct import_parts *parts,
                          const struct ingest *ingest, struct error *error)
{
    const struct trace_files *files = inputs->files;
    for (size_t i = 0; i < parts->all.count; i++)
        if (parts->all.items[i].segments > 0)
            return true;
    for (size_t i = 0; i < files->count; i++)
        if (inputs->damage[i])
            return FAIL(error, "no input is sound; the first: %s", inputs->damage[i]);
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].importer && files->items[i].importer->empty_cause)
            return FAIL(error, "%s: %s", ingest->operands->items[0],
                        files->items[i].importer->empty_cause);
    return FAIL(error, "%s: the trace holds no memory reference; record a longer run",
                files->items[0].path);
}

bool import_traces(const struct trace_files *traces, const char *folder,
                   const struct ingest *ingest, struct text_list *paths, struct error *error)
{
    const struct team *team = ingest->team;
    struct import_inputs inputs;
    struct import_parts parts = {.folder = folder, .team = team};
    if (import_inputs_create(&inputs, traces, ingest, error)) {
        parts.fingerprint = import_fingerprint(&inputs, ingest);
        import_parts_survey(&parts);
        if (parts.all.count > 0 && team_is_root(team) && !ingest->verbosity.is_quiet)
            diagnose("resuming an interrupted import from %zu finished part%s", parts.all.count,
                     plural_ending(parts.all.count));
        while (run_round(&inputs, &parts, ingest, error))
            continue;
    }
    bool ok = !error_is_set(error) && check_content(&inputs, &parts, ingest, error) &&
              import_parts_seal(&parts, paths, error);
    import_parts_free(&parts);
    import_inputs_free(&inputs);
    return ok;
}
