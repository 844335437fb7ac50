/* Says what share of the cost has no function or no line, and why. */
#include "model/run.h"
#include "profile/profile.h"

enum cause {
    CAUSE_NO_MODULE,
    CAUSE_AMBIGUOUS,
    CAUSE_NOT_SOUGHT,
    CAUSE_NOT_FOUND,
    CAUSE_OTHER_BUILD,
    CAUSE_MISFIT,
    CAUSE_NO_FUNCTION,
    CAUSE_NO_LINES,
    CAUSE_NO_LOOPS,
    CAUSE_COUNT
};

static const struct {
    const char *lacks;
    const char *reason; /* the modules follow */
    const char *remedy;
} causes[CAUSE_COUNT] = {
    [CAUSE_NO_MODULE] = {"module", "the trace's load map does not cover that code",
                         "keep modules.log with the trace, or give lackey -v -v"},
    [CAUSE_AMBIGUOUS] = {"module", "several libraries were loaded at those addresses",
                         "import where their files are, or with -I"},
    [CAUSE_NOT_SOUGHT] = {"function", "no binary was opened", "leave out --no-symbols"},
    [CAUSE_NOT_FOUND] = {"function", "cannot find", "use -I or -R"},
    [CAUSE_OTHER_BUILD] = {"function", "the build id differs from the recorded one for",
                           "name the traced build with -I or -R"},
    [CAUSE_MISFIT] = {"function", "the traced instructions do not fit this machine's",
                      "name the traced build with -R"},
    [CAUSE_NO_FUNCTION] = {"function", "nothing describes that code in", "use an unstripped build"},
    [CAUSE_NO_LINES] = {"source line", "no debug information for that code in", "build with -g"},
    [CAUSE_NO_LOOPS] = {"loops", "only x86-64 and AArch64 are decoded, unlike", "use -S"},
};

enum { NAMED_MODULES = 3 };

struct tally {
    uint64_t cost;
    size_t modules;
    char *names;
};

static void add_cost(struct tally *tally, const struct profile_module *module, uint64_t cost)
{
    if (cost == 0)
        return;
    tally->cost += cost;
    if (tally->modules++ < NAMED_MODULES)
        text_append(&tally->names, "%s %s", tally->names ? "," : "", path_base_name(module->path));
}

static enum cause cause_of_unknown_code(size_t index, const struct profile_module *module)
{
    if (index < FIRST_REAL_MODULE)
        return index == MODULE_UNKNOWN ? CAUSE_NO_MODULE : CAUSE_AMBIGUOUS;
    switch (module->answer.status) {
    case MODULE_NOT_SOUGHT:
        return CAUSE_NOT_SOUGHT;
    case MODULE_NOT_FOUND:
        return CAUSE_NOT_FOUND;
    case MODULE_OTHER_BUILD:
        return CAUSE_OTHER_BUILD;
    case MODULE_MISFIT:
        return CAUSE_MISFIT;
    default:
        return CAUSE_NO_FUNCTION;
    }
}

/* By module scope: the cost of lines whose file is unknown. */
static uint64_t *cost_without_lines(const struct profile *profile, const struct metric *cost)
{
    const struct scope_tree *tree = &profile->tree;
    uint64_t *sums = allocate(tree->scopes.count, sizeof *sums);
    for (uint32_t i = 0; i < tree->scopes.count; i++) {
        const struct scope *scope = &tree->scopes.items[i];
        if (scope->kind == SCOPE_LINE && text_equal(scope->file, UNKNOWN_FILE))
            sums[scope_tree_enclosing(tree, i, KIND_BIT(SCOPE_MODULE))] += cost->cells[i];
    }
    return sums;
}

static void add_note(struct profile *profile, enum cause cause, const struct tally *tally,
                     const struct metric *cost)
{
    double percent = 100 * (double)tally->cost / (double)cost->cells[0];
    char *note = percent < 0.05 ? text_copy("Under 0.1%") : text_format("%.1f%%", percent);
    text_append(&note, " of %s are attributed to no %s: %s%s", cost->name, causes[cause].lacks,
                causes[cause].reason, cause > CAUSE_NOT_SOUGHT ? tally->names : "");
    if (cause > CAUSE_NOT_SOUGHT && tally->modules > NAMED_MODULES)
        text_append(&note, " and %zu more", tally->modules - NAMED_MODULES);
    text_append(&note, "; %s.", causes[cause].remedy);
    ARRAY_PUSH(&profile->notes, note);
}

void profile_note_attribution(struct profile *profile)
{
    const struct metric *cost = profile_cost(profile);
    uint64_t *without_lines = cost_without_lines(profile, cost);
    struct tally tallies[CAUSE_COUNT] = {{0}};
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        if (module->scope == NO_INDEX)
            continue;
        uint64_t unknown = module->unknown_line == NO_INDEX ? 0 : cost->cells[module->unknown_line];
        add_cost(&tallies[cause_of_unknown_code(i, module)], module, unknown);
        add_cost(&tallies[CAUSE_NO_LINES], module, without_lines[module->scope] - unknown);
        if (module->answer.status == MODULE_WITHOUT_LOOPS)
            add_cost(&tallies[CAUSE_NO_LOOPS], module, cost->cells[module->scope]);
    }
    uint64_t minor = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        /* Start-up code always leaves a trace of these two, which nobody can mend. */
        bool is_routine = cause == CAUSE_NO_FUNCTION || cause == CAUSE_NO_LINES;
        if (is_routine && tallies[cause].cost <= cost->cells[0] / 2000)
            minor += tallies[cause].cost;
        else if (tallies[cause].cost > 0)
            add_note(profile, cause, &tallies[cause], cost);
        free(tallies[cause].names);
    }
    if (minor > 0)
        ARRAY_PUSH(
            &profile->notes,
            text_format("At most 0.1%% of %s lack symbols or debug information.", cost->name));
    free(without_lines);
}
