/* Says what share of the cost has no function or no line, and why. */
#include "driver/focus.h"
#include "driver/steps.h"
#include "trace/catalog.h"

#include <math.h>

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
    CAUSE_NO_SPLIT_DWARF,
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
    [CAUSE_NO_SPLIT_DWARF] =
        {"inlined call",
         "split debug information (.dwo or .dwp) is missing or of another build for",
         "put it beside the binary, or use -I or -R"},
};

enum { NAMED_MODULES = 3 };

struct tally {
    uint64_t cost;
    uint64_t in_focus;
    size_t modules;
    struct top_rows costliest;
};

enum { TALLY_MODULE, TALLY_COST };

static void add_cost(const struct result *result, struct tally *tally, size_t module, uint64_t cost)
{
    if (cost == 0)
        return;
    tally->cost += cost;
    tally->in_focus += is_in_focus(result, result->modules.items[module].scope) ? cost : 0;
    tally->modules++;
    top_rows_offer(&tally->costliest, (uint64_t[]){module, cost});
}

static enum cause cause_of_unknown_code(size_t index, const struct result_module *module)
{
    if (index < FIRST_REAL_MODULE)
        return index == MODULE_UNKNOWN ? CAUSE_NO_MODULE : CAUSE_AMBIGUOUS;
    switch (module->answer.status) {
    case MODULE_NOT_SOUGHT:
        return CAUSE_NOT_SOUGHT;
    case MODULE_NOT_FOUND:
        /* The kernel's [vdso] has no file to find. */
        return module->path[0] == '[' ? CAUSE_NO_FUNCTION : CAUSE_NOT_FOUND;
    case MODULE_OTHER_BUILD:
        return CAUSE_OTHER_BUILD;
    case MODULE_MISFIT:
        return CAUSE_MISFIT;
    default:
        return CAUSE_NO_FUNCTION;
    }
}

/* By module scope: the cost of lines whose file is unknown. */
static uint64_t *cost_without_lines(const struct result *result, const struct metric *cost)
{
    const struct scope_tree *tree = &result->tree;
    uint64_t *sums = allocate(tree->scopes.count, sizeof *sums);
    for (uint32_t i = 0; i < tree->scopes.count; i++) {
        const struct scope *scope = &tree->scopes.items[i];
        if (scope->kind == SCOPE_LINE && text_equal(scope->file, UNKNOWN_FILE))
            sums[scope_tree_enclosing(tree, i, KIND_BIT(SCOPE_MODULE))] += cost->cells[i];
    }
    return sums;
}

static void add_note(struct result *result, enum cause cause, struct tally *tally,
                     const struct metric *cost)
{
    double percent = 100 * (double)tally->cost / (double)cost->cells[0];
    /* That cost is the whole module's, though some of its units may have been found. */
    const char *bound = cause == CAUSE_NO_SPLIT_DWARF ? "Up to " : "";
    char *note = percent < 0.05 ? text_copy("Under 0.1%") : text_format("%s%.1f%%", bound, percent);
    text_append(&note, " of %s are attributed to no %s: %s", cost->name, causes[cause].lacks,
                causes[cause].reason);
    top_rows_trim(&tally->costliest);
    for (size_t i = 0; cause > CAUSE_NOT_SOUGHT && i < tally->costliest.table.rows; i++) {
        uint64_t module = table_row(&tally->costliest.table, i)[TALLY_MODULE];
        text_append(&note, "%s %s", i ? "," : "",
                    path_base_name(result->modules.items[module].path));
    }
    if (cause > CAUSE_NOT_SOUGHT && tally->modules > NAMED_MODULES)
        text_append(&note, " and %zu more", tally->modules - NAMED_MODULES);
    text_append(&note, "; %s.", causes[cause].remedy);
    ARRAY_PUSH(&result->notes, note);
}

static void tally_modules(const struct result *result, const struct metric *cost,
                          struct tally tallies[CAUSE_COUNT])
{
    uint64_t *without_lines = cost_without_lines(result, cost);
    for (size_t i = 0; i < result->modules.count; i++) {
        const struct result_module *module = &result->modules.items[i];
        if (module->scope == NO_INDEX)
            continue;
        uint64_t unknown = module->unknown_line == NO_INDEX ? 0 : cost->cells[module->unknown_line];
        add_cost(result, &tallies[cause_of_unknown_code(i, module)], i, unknown);
        add_cost(result, &tallies[CAUSE_NO_LINES], i, without_lines[module->scope] - unknown);
        if (module->answer.status == MODULE_WITHOUT_LOOPS)
            add_cost(result, &tallies[CAUSE_NO_LOOPS], i, cost->cells[module->scope]);
        if (module->answer.lacks_split_dwarf)
            add_cost(result, &tallies[CAUSE_NO_SPLIT_DWARF], i, cost->cells[module->scope]);
    }
    free(without_lines);
}

/* Start-up code and the system's libraries always leave some of these, which no user can mend. */
static bool is_routine(enum cause cause, const struct tally *tally, uint64_t total)
{
    if (cause == CAUSE_AMBIGUOUS)
        return tally->cost <= total / 1000;
    bool is_of_libraries = tally->in_focus <= tally->cost / 4 && tally->cost <= total / 10;
    return (cause == CAUSE_NO_FUNCTION || cause == CAUSE_NO_LINES) &&
           (is_of_libraries || tally->cost <= total / 1000);
}

void result_note_attribution(struct result *result)
{
    const struct metric *cost = result_cost(result);
    struct tally tallies[CAUSE_COUNT];
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        tallies[cause] =
            (struct tally){.costliest = {table_create("", "", "module cost"),
                                         order_by_largest(TALLY_COST, 1), NAMED_MODULES, false}};
    tally_modules(result, cost, tallies);

    size_t earlier_notes = result->notes.count;
    uint64_t minor = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (is_routine(cause, &tallies[cause], cost->cells[0]))
            minor += tallies[cause].cost;
        else if (tallies[cause].cost > 0)
            add_note(result, cause, &tallies[cause], cost);
        table_free(&tallies[cause].costliest.table);
    }
    if (minor > 0)
        ARRAY_PUSH(&result->methods,
                   text_format("At most %s%.1f%% of %s lack symbols or debug information.",
                               result->notes.count > earlier_notes ? "a further " : "",
                               ceil(1000 * (double)minor / (double)cost->cells[0]) / 10,
                               cost->name));
}
