#include "ingest/inputs.h"

#include "features/jvm/rotation.h"
#include "import/table/columns.h"
#include "ingest/input_list.h"
#include "store/identify.h"
#include "store/user_columns.h"

#include <string.h>
#include <sys/stat.h>

enum input_kind { INPUT_SKIPPED, INPUT_PART, INPUT_PROFILE, INPUT_TRACE };

/* Ranks sum these as plain integers; only the rank that looked at the file sets any. */
struct verdict {
    uint64_t kind;
    struct trace_probe probe;
};

struct candidates {
    ARRAY_FIELDS(struct candidate);
};

static bool was_named(const struct candidate *candidate)
{
    return text_equal(candidate->path, candidate->named);
}

static bool is_named_like_part(const char *path)
{
    return text_starts_with(path_base_name(path), "part-") && text_ends_with(path, ".h5");
}

/* In a folder, other files are skipped; but skipping one of these would lose part of the run. */
static bool is_named_like_trace(const char *path)
{
    const char *name = path_base_name(path);
    struct stat status;
    return strstr(name, ".trace.") || text_ends_with(name, ".trace") || strstr(name, ".memtrace") ||
           text_ends_with(name, ".gcno") || text_starts_with(name, "cachegrind.out") ||
           text_starts_with(name, "callgrind.out") ||
           (strstr(name, "trace") && stat(path, &status) == 0 && status.st_size == 0);
}

static bool probe_columns(const char *path, struct trace_probe *probe)
{
    struct text_list names = user_columns_list(path);
    bool is_table = table_shape_of(&names) != NO_TABLE;
    text_list_free(&names);
    struct stat status = {0};
    stat(path, &status);
    *probe = (struct trace_probe){
        .importer = PROBED_COLUMNS, .pieces = 1, .work = (uint64_t)status.st_size, .pid = NO_VALUE};
    return is_table;
}

static enum input_kind recognise(const struct candidate *candidate, struct trace_probe *probe,
                                 struct error *error)
{
    const char *path = candidate->path;
    if (candidate->kind != CANDIDATE_FILE) {
        /* Sets are about equal, and listing one to learn its size would cost as much as reading it.
         */
        enum { SET_WORK = 1 << 20 };
        bool is_pipe = candidate->kind == CANDIDATE_PIPE;
        *probe = (struct trace_probe){.importer = is_pipe ? PROBED_PIPE : PROBED_GCOV_SET,
                                      .pieces = 1,
                                      .work = is_pipe ? 0 : SET_WORK,
                                      .pid = NO_VALUE};
        return INPUT_TRACE;
    }

    enum stored_kind stored = store_identify(path);
    if (stored == STORED_PROFILE)
        return INPUT_PROFILE;
    /* Opening a damaged part later gives the precise error. */
    if (stored == STORED_TRACE || is_named_like_part(path) ||
        (stored == STORED_UNREADABLE && was_named(candidate)))
        return INPUT_PART;
    if (stored == STORED_FOREIGN && probe_columns(path, probe))
        return INPUT_TRACE;
    if (stored == STORED_FOREIGN && was_named(candidate))
        error_set(error, EXIT_FAILED,
                  "%s: HDF5, but no hpcmem store; for a table, name its datasets " TABLE_SHAPES,
                  path);
    if (stored == STORED_NOT_HDF5 && import_probe(path, probe, error))
        return INPUT_TRACE;
    if (was_named(candidate) || is_named_like_trace(path))
        import_report_unknown(path, error);
    return INPUT_SKIPPED;
}

static bool check_each_name_is_used(const struct candidates *candidates,
                                    const struct verdict *verdicts, struct error *error)
{
    bool used = false;
    for (size_t i = 0; i < candidates->count; i++) {
        const char *named = candidates->items[i].named;
        used |= verdicts[i].kind != INPUT_SKIPPED;
        if (i + 1 < candidates->count && text_equal(candidates->items[i + 1].named, named))
            continue;
        if (!used)
            return FAIL(error,
                        "%s: the folder holds no " KNOWN_INPUTS "; "
                        "check the path (-v lists what was skipped)",
                        named);
        used = false;
    }
    return true;
}

/* A result folder among traces is left alone; a profile counts only when it is all there is. */
static bool choose_profile(struct inputs *inputs, const struct candidates *candidates,
                           const struct verdict *verdicts, struct error *error)
{
    bool has_traces = inputs->parts.count + inputs->traces.count > 0;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate *candidate = &candidates->items[i];
        if (verdicts[i].kind != INPUT_PROFILE || (has_traces && !was_named(candidate)))
            continue;
        if (has_traces || inputs->profile)
            return FAIL(error, "%s: a profile cannot be merged with other inputs; give it alone",
                        candidate->path);
        inputs->profile = text_copy(candidate->path);
    }
    if (!has_traces && !inputs->profile)
        return FAIL(error, "the inputs hold no trace, store or profile; check the paths");
    return true;
}

static const char *describe(const struct verdict *verdict)
{
    static const char *const kinds[] = {"skipped", "store part", "profile"};
    if (verdict->kind != INPUT_TRACE)
        return kinds[verdict->kind];
    if (import_format(&verdict->probe))
        return import_format(&verdict->probe)->name;
    if (verdict->probe.importer == PROBED_PIPE)
        return "pipe";
    if (verdict->probe.importer == PROBED_DAMAGED)
        return "damaged";
    return verdict->probe.importer == PROBED_GCOV_SET ? "gcov set" : "HDF5 table";
}

static void sort_out(struct inputs *inputs, const struct candidates *candidates,
                     const struct verdict *verdicts, bool verbose)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const char *path = candidates->items[i].path;
        if (verbose)
            diagnose("%s: %s", path, describe(&verdicts[i]));
        if (verdicts[i].kind == INPUT_PART)
            text_list_add(&inputs->parts, path);
        if (verdicts[i].kind == INPUT_TRACE)
            ARRAY_PUSH(&inputs->traces, ((struct trace_file){text_copy(path), verdicts[i].probe}));
    }
}

static bool recognise_all(struct inputs *inputs, const struct candidates *candidates,
                          const struct job *job, const struct team *team, struct error *error)
{
    struct verdict *verdicts = allocate(candidates->count, sizeof *verdicts);
    /* In runs, so that the lowest failing rank has the first bad file, whatever the team's size. */
    size_t end = candidates->count * (team->rank + 1) / team->size;
    for (size_t i = candidates->count * team->rank / team->size; i < end && !error_is_set(error);
         i++) {
        verdicts[i].kind = recognise(&candidates->items[i], &verdicts[i].probe, error);
        if (job->keeps_going && error_is_set(error)) {
            *error = (struct error){0};
            verdicts[i] = (struct verdict){
                INPUT_TRACE, {.importer = PROBED_DAMAGED, .pieces = 1, .pid = NO_VALUE}};
        }
    }
    bool ok = team_agree(team, error);
    if (ok) {
        team_combine(team, (void *)verdicts,
                     candidates->count * sizeof *verdicts / sizeof(uint64_t), TEAM_SUM);
        sort_out(inputs, candidates, verdicts, job->verbose && team_is_root(team));
        gc_link_rotated_files(&inputs->traces);
        ok = check_each_name_is_used(candidates, verdicts, error) &&
             choose_profile(inputs, candidates, verdicts, error);
    }
    free(verdicts);
    return ok;
}

static bool inputs_have(const struct inputs *inputs, const struct importer *format)
{
    for (size_t i = 0; i < inputs->traces.count; i++)
        if (import_format(&inputs->traces.items[i].probe) == format)
            return true;
    return false;
}

bool inputs_find(struct inputs *inputs, const struct job *job, const struct team *team,
                 struct error *error)
{
    *inputs = (struct inputs){0};
    struct buffer packed = {0};
    if (team_is_root(team))
        input_list_expand(&job->inputs, &packed, error);
    bool ok = team_agree(team, error);
    if (ok) {
        team_broadcast(team, &packed);
        struct candidates candidates = {0};
        for (struct unpacker unpacker = {.buffer = &packed}; unpack_has_more(&unpacker);)
            ARRAY_PUSH(&candidates, candidate_unpack(&unpacker));
        ok = recognise_all(inputs, &candidates, job, team, error);
        free(candidates.items);
    }
    free(packed.items);
    if (ok && job->rank_pattern && inputs->traces.count == 0)
        return FAIL_USAGE(error, "--rank-from acts on import, but the inputs are imported already");
    if (ok && job->keeps_going && inputs->profile)
        return FAIL_USAGE(error, "--keep-going leaves inputs out, but a profile is the only one");
    if (ok && job->skips_stale && !inputs_have(inputs, &gcov_notes_importer))
        return FAIL_USAGE(
            error, "--skip-stale acts on the import of gcov files, but the inputs hold none");
    return ok;
}

bool inputs_are_plain_traces(const struct inputs *inputs)
{
    bool all = inputs->parts.count == 0 && !inputs->profile;
    for (size_t i = 0; i < inputs->traces.count; i++) {
        const struct importer *format = import_format(&inputs->traces.items[i].probe);
        all &= format && format->is_trace;
    }
    return all;
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->traces.count; i++)
        free(inputs->traces.items[i].path);
    free(inputs->traces.items);
    text_list_free(&inputs->parts);
    free(inputs->profile);
}
