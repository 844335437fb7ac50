#include "ingest/import_traces.h"

#include "ingest/import_worker.h"
#include "system/interruption.h"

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
