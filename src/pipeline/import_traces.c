#include "pipeline/import_traces.h"

#include "base/share.h"
#include "import/gcov.h"
#include "import/table_columns.h"
#include "store/trace_part.h"
#include "store/user_columns.h"

#include <regex.h>
#include <string.h>

struct import_plan {
    ARRAY(struct import_task) tasks; /* this rank's */
    uint64_t total_work;
    uint64_t part;
    uint64_t parts;
    uint64_t segments; /* that this rank stored */
};

/* "%d" is short for a group of digits. */
static bool compile_rank_pattern(const char *pattern, regex_t *compiled, struct error *error)
{
    const char *shorthand = strstr(pattern, "%d");
    char *expanded = shorthand ? text_format("%.*s([0-9]+)%s", (int)(shorthand - pattern), pattern,
                                             shorthand + 2)
                               : text_copy(pattern);
    bool compiles = regcomp(compiled, expanded, REG_EXTENDED) == 0;
    free(expanded);
    if (compiles && compiled->re_nsub == 1)
        return true;
    if (compiles)
        regfree(compiled);
    return FAIL_USAGE(error,
                      "--rank-from %s: give a regular expression with %%d or one group where the "
                      "rank is, such as rank%%d/",
                      pattern);
}

static bool find_rank(const regex_t *pattern, const char *path, uint64_t *rank, struct error *error)
{
    regmatch_t matches[2];
    bool found = regexec(pattern, path, 2, matches, 0) == 0 && matches[1].rm_so >= 0;
    if (found) {
        char *digits = text_copy_prefix(path + matches[1].rm_so,
                                        (size_t)(matches[1].rm_eo - matches[1].rm_so));
        found = text_to_u64(digits, rank);
        free(digits);
    }
    return found || FAIL(error, "%s: --rank-from finds no rank in this path; correct it", path);
}

static bool find_ranks(struct import_plan *plan, const char *pattern, struct error *error)
{
    regex_t compiled;
    if (!compile_rank_pattern(pattern, &compiled, error))
        return false;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        struct import_task *task = &plan->tasks.items[i];
        const struct trace_file *file = &task->all_files->items[task->file_number];
        char *path =
            text_format("%s%s", file->path, file->probe.importer == PROBED_GCOV_SET ? "/" : "");
        if (import_format(&file->probe) != &gcov_notes_importer)
            find_rank(&compiled, path, &task->rank, error);
        free(path);
    }
    regfree(&compiled);
    return !error_is_set(error);
}

static void share_files(struct import_plan *plan, const struct trace_files *traces,
                        const struct team *team)
{
    for (size_t i = 0; i < traces->count; i++)
        plan->total_work += traces->items[i].probe.work;
    struct share share = {.total_work = plan->total_work, .ranks = team->size};
    for (size_t i = 0; i < traces->count; i++, share.work_before += share.work) {
        const struct trace_probe *probe = &traces->items[i].probe;
        share.work = probe->work;
        share.pieces = probe->pieces;
        struct import_task task = {
            .all_files = traces,
            .file_number = i,
            .first_piece = share_first_piece(&share, team->rank),
            .end_piece = share_first_piece(&share, team->rank + 1),
            .rank = NO_VALUE,
            .host = "",
        };
        /* Only rank 0 has standard input. */
        if (probe->importer == PROBED_PIPE) {
            task.first_piece = 0;
            task.end_piece = team_is_root(team);
        }
        if (task.first_piece == task.end_piece)
            continue;
        if (task.end_piece == probe->pieces)
            task.end_piece = NO_VALUE;
        ARRAY_PUSH(&plan->tasks, task);
    }
}

/* Ranks with nothing to do write no part. */
static void number_parts(struct import_plan *plan, const struct team *team)
{
    uint64_t *busy = allocate(team->size, sizeof *busy);
    busy[team->rank] = plan->tasks.count > 0;
    team_combine(team, busy, team->size, TEAM_SUM);
    for (uint32_t rank = 0; rank < team->size; rank++) {
        plan->part += rank < team->rank && busy[rank];
        plan->parts += busy[rank];
    }
    free(busy);
}

static void run_task(struct import_task *task, struct error *error)
{
    const struct trace_file *file = &task->all_files->items[task->file_number];
    if (file->probe.importer == PROBED_GCOV_SET) {
        gcov_import_set(file->path, task, error);
    } else if (file->probe.importer == PROBED_COLUMNS) {
        struct user_table table;
        if (user_columns_open(&table, file->path, error))
            import_user_table(&table, file->path, task, error);
        user_columns_close(&table);
    } else {
        struct byte_stream stream;
        if (stream_open(&stream, file->path, error))
            import_stream(&stream, task, error);
        stream_close(&stream);
        return;
    }
    builder_end_segment(task->builder);
    progress_advance(task->progress, file->probe.work, 0);
}

static void run_tasks(struct import_plan *plan, struct trace_part *part, struct job *job,
                      struct progress *progress, struct error *error)
{
    struct trace_builder *builder = builder_create(trace_part_sink(part));
    struct notes_shelf *notes = notes_shelf_create(plan->tasks.items[0].all_files);
    for (size_t i = 0; i < plan->tasks.count && !error_is_set(error); i++) {
        struct import_task *task = &plan->tasks.items[i];
        task->rules = &job->rules;
        task->skips_stale = job->skips_stale;
        task->notes = notes;
        task->builder = builder;
        task->progress = progress;
        if (import_was_abandoned(task))
            break;
        run_task(task, error);
    }
    plan->segments = builder->rows[TRACE_SEGMENTS];
    notes_shelf_free(notes);
    builder_finish(builder);
}

/* Collective. */
static char *agree_on_set_name(const struct team *team)
{
    struct buffer packed = {0};
    char *name = trace_set_name();
    pack_text(&packed, name);
    free(name);
    team_broadcast(team, &packed);
    name = text_copy(unpack_text(&(struct unpacker){.buffer = &packed}));
    free(packed.items);
    return name;
}

bool import_traces(const struct trace_files *traces, const char *folder, struct job *job,
                   const struct team *team, struct text_list *parts, struct error *error)
{
    struct import_plan plan = {0};
    share_files(&plan, traces, team);
    number_parts(&plan, team);
    char *set = agree_on_set_name(team);
    if (job->rank_pattern)
        find_ranks(&plan, job->rank_pattern, error);

    struct progress progress;
    progress_begin(&progress, team, "import", plan.total_work, job_progress_display(job));
    if (plan.tasks.count > 0 && !error_is_set(error)) {
        char *path = trace_part_path(folder, plan.part);
        struct trace_part *part = trace_part_create(path, set, plan.part, plan.parts, error);
        if (part)
            run_tasks(&plan, part, job, &progress, error);
        trace_part_close(part);
        free(path);
    }
    progress_end(&progress, error_is_set(error));
    for (uint64_t part = 0; part < plan.parts; part++)
        ARRAY_PUSH(parts, trace_part_path(folder, part));
    free(set);
    free(plan.tasks.items);
    if (!team_agree(team, error))
        return false;
    if (team_sum(team, plan.segments) > 0)
        return true;
    if (import_format(&traces->items[0].probe) == &gcov_notes_importer || job->skips_stale)
        return FAIL(error,
                    "%s: the inputs hold gcov notes, but no data of that build; run the program, "
                    "and add the folders of its .gcda files",
                    job->inputs.items[0]);
    return FAIL(error, "%s: the trace holds no memory reference; record a longer run",
                traces->items[0].path);
}
