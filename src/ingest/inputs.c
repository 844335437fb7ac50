#include "ingest/inputs.h"

#include "ingest/input_list.h"
#include "store/identify.h"

#include <fnmatch.h>
#include <string.h>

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
static bool is_named_like_input(const struct importers *importers, const char *path)
{
    const char *name = path_base_name(path);
    for (size_t i = 0; i < importers->count; i++)
        if (importers->items[i].type->own_names &&
            fnmatch(importers->items[i].type->own_names, name, FNM_EXTMATCH) == 0)
            return true;
    struct stat status;
    return strstr(name, "trace") && stat(path, &status) == 0 && status.st_size == 0;
}

static struct verdict whole_input(uint64_t importer, uint64_t work)
{
    return (struct verdict){INPUT_TRACE,
                            {.importer = importer, .pieces = 1, .work = work, .pid = NO_VALUE}};
}

static bool recognise_hdf5(const struct importers *importers, const struct candidate *candidate,
                           struct verdict *verdict, struct error *error)
{
    const char *remedy = "check the path";
    for (size_t i = 0; i < importers->count; i++) {
        const struct importer *importer = importers->items[i].type;
        struct stat status;
        if (!importer->recognises_hdf5)
            continue;
        remedy = importer->unknown_cause;
        if (importer->recognises_hdf5(candidate->path) && stat(candidate->path, &status) == 0) {
            *verdict = whole_input(i, (uint64_t)status.st_size);
            return true;
        }
    }
    return !was_named(candidate) ||
           FAIL(error, "%s: HDF5, but no hpcmem store; %s", candidate->path, remedy);
}

static bool recognise(const struct importers *importers, const struct candidate *candidate,
                      struct verdict *verdict, struct error *error)
{
    /* Sets are about equal, and listing one to learn its size would cost as much as reading it. */
    enum { SET_WORK = 1 << 20 };
    const char *path = candidate->path;
    if (candidate->importer != PROBED_NOT_YET) {
        *verdict =
            whole_input(candidate->importer, candidate->importer == PROBED_PIPE ? 0 : SET_WORK);
        return true;
    }
    enum stored_kind stored = store_identify(path);
    if (stored == STORED_PROFILE)
        verdict->kind = INPUT_PROFILE;
    /* Opening a damaged part later gives the precise error. */
    else if (stored == STORED_TRACE || is_named_like_part(path) ||
             (stored == STORED_UNREADABLE && was_named(candidate)))
        verdict->kind = INPUT_PART;
    else if (stored == STORED_FOREIGN && !recognise_hdf5(importers, candidate, verdict, error))
        return false;
    else if (stored == STORED_NOT_HDF5 && import_probe(importers, path, &verdict->probe, error))
        verdict->kind = INPUT_TRACE;

    if (verdict->kind == INPUT_SKIPPED &&
        (was_named(candidate) || is_named_like_input(importers, path)))
        return import_refuse_unknown(importers, path, error);
    return !error_is_set(error);
}

static bool check_each_name_is_used(const struct importers *importers,
                                    const struct candidates *candidates,
                                    const struct verdict *verdicts, struct error *error)
{
    bool used = false;
    for (size_t i = 0; i < candidates->count; i++) {
        const char *named = candidates->items[i].named;
        used |= verdicts[i].kind != INPUT_SKIPPED;
        if (i + 1 < candidates->count && text_equal(candidates->items[i + 1].named, named))
            continue;
        if (!used) {
            char *kinds = importers_kinds(importers);
            error_set(error, EXIT_FAILED,
                      "%s: the folder holds no %s; check the path (-v lists what was skipped)",
                      named, kinds);
            free(kinds);
            return false;
        }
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

static void sort_out(struct inputs *inputs, const struct candidates *candidates,
                     const struct verdict *verdicts, const struct ingest *ingest)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const char *path = candidates->items[i].path;
        const struct trace_probe *probe = &verdicts[i].probe;
        bool is_known =
            verdicts[i].kind == INPUT_TRACE && probe->importer < ingest->importers.count;
        const struct importer *importer =
            is_known ? ingest->importers.items[probe->importer].type : NULL;
        const char *kinds[] = {"skipped", "store part", "profile",
                               probe->importer == PROBED_PIPE ? "pipe" : "damaged"};
        if (ingest->verbosity.is_verbose && team_is_root(ingest->team))
            diagnose("%s: %s", path, importer ? importer->name : kinds[verdicts[i].kind]);
        if (verdicts[i].kind == INPUT_PART)
            text_list_add(&inputs->parts, path);
        if (verdicts[i].kind == INPUT_TRACE)
            ARRAY_PUSH(&inputs->traces, ((struct trace_file){text_copy(path), *probe, importer}));
    }
}

static bool recognise_all(struct inputs *inputs, const struct candidates *candidates,
                          const struct ingest *ingest, struct error *error)
{
    const struct team *team = ingest->team;
    struct verdict *verdicts = allocate(candidates->count, sizeof *verdicts);
    /* In stretches, so that the lowest failing rank has the first bad file, whatever the team. */
    size_t end = candidates->count * (team->rank + 1) / team->size;
    for (size_t i = candidates->count * team->rank / team->size; i < end; i++) {
        if (recognise(&ingest->importers, &candidates->items[i], &verdicts[i], error))
            continue;
        if (!ingest->settings.keeps_going)
            break;
        *error = (struct error){0};
        verdicts[i] = whole_input(PROBED_DAMAGED, 0);
    }
    bool ok = team_agree(team, error);
    if (ok) {
        team_combine(team, (void *)verdicts,
                     candidates->count * sizeof *verdicts / sizeof(uint64_t), TEAM_SUM);
        sort_out(inputs, candidates, verdicts, ingest);
        ok = check_each_name_is_used(&ingest->importers, candidates, verdicts, error) &&
             choose_profile(inputs, candidates, verdicts, error);
    }
    free(verdicts);
    return ok;
}

bool inputs_find(struct inputs *inputs, const struct ingest *ingest, struct error *error)
{
    *inputs = (struct inputs){0};
    struct buffer packed = {0};
    if (team_is_root(ingest->team))
        input_list_expand(ingest->operands, &ingest->importers, &packed, error);
    bool ok = team_agree(ingest->team, error);
    if (ok) {
        team_broadcast(ingest->team, &packed);
        struct candidates candidates = {0};
        for (struct unpacker unpacker = {.buffer = &packed}; unpack_has_more(&unpacker);)
            ARRAY_PUSH(&candidates, candidate_unpack(&unpacker));
        ok = recognise_all(inputs, &candidates, ingest, error);
        free(candidates.items);
    }
    free(packed.items);
    if (ok && ingest->settings.rank_pattern && inputs->traces.count == 0)
        return FAIL_USAGE(error, "--rank-from acts on import, but the inputs are imported already");
    if (ok && ingest->settings.keeps_going && inputs->profile)
        return FAIL_USAGE(error, "--keep-going leaves inputs out, but a profile is the only one");
    for (size_t i = 0; ok && i < ingest->importers.count; i++) {
        const struct offered_importer *importer = &ingest->importers.items[i];
        ok = !importer->type->survey ||
             importer->type->survey(&inputs->traces, importer->settings, error);
    }
    return ok;
}

bool inputs_are_plain_traces(const struct inputs *inputs)
{
    bool all = inputs->parts.count == 0 && !inputs->profile;
    for (size_t i = 0; i < inputs->traces.count; i++)
        all &= inputs->traces.items[i].importer && inputs->traces.items[i].importer->is_trace;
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
