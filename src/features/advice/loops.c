/* Finds the one remedy that would save each hot loop the most. */
#include "features/advice/diagnosis.h"
#include "features/advice/nests.h"
#include "features/advice/rules.h"

#include <math.h>

/* A smaller part of a loop's time is within the model's error. */
static const double LEAST_SAVING = 0.2;

/* The first that applies explains a use. */
static advice_rule *const rules[] = {
    rule_of_shared_lines, rule_of_columns,    rule_of_conflicts,   rule_of_pages,
    rule_of_scatter,      rule_of_fields,     rule_of_first_touch, rule_of_sweeps,
    rule_of_layers,       rule_of_neighbours,
};

void append_names(char **text, const struct text_list *names)
{
    enum { MOST_NAMES = 4 };
    size_t shown = names->count > MOST_NAMES ? MOST_NAMES - 1 : names->count;
    for (size_t i = 0; i < shown; i++) {
        const char *separator = i + 1 == names->count ? " and " : ", ";
        text_append(text, "%s%s", i > 0 ? separator : "", names->items[i]);
    }
    if (shown < names->count)
        text_append(text, " and %zu more", names->count - shown);
}

static struct verdict judge(struct subject subject)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct verdict verdict = {.after = subject.use->counts};
        if (rules[i](subject, &verdict))
            return verdict;
    }
    return (struct verdict){ADVICE_STREAM, .after = subject.use->counts};
}

/* The names of the uses that matter. With `verdicts`, only those of one kind count. */
static struct text_list list_names(const struct loop_evidence *loop, const struct verdict *verdicts,
                                   enum advice_kind kind)
{
    struct text_list names = {0};
    double least = cycles_of_memory(&loop->counts) / 30;
    for (size_t i = 0; i < loop->uses.count; i++) {
        const struct use *use = &loop->uses.items[i];
        if ((!verdicts || verdicts[i].kind == kind) && cycles_of_memory(&use->counts) > least &&
            text_list_find(&names, use->name) == names.count)
            text_list_add(&names, use->name);
    }
    return names;
}

static struct counts counts_after(const struct loop_evidence *loop, const struct verdict *verdicts,
                                  enum advice_kind kind)
{
    struct counts after = loop->counts;
    for (size_t i = 0; i < loop->uses.count; i++) {
        if (verdicts[i].kind == kind) {
            counts_add(&after, &loop->uses.items[i].counts, -1);
            counts_add(&after, &verdicts[i].after, 1);
        }
    }
    return after;
}

static double traffic_ratio(const struct counts *before, const struct counts *after)
{
    double ratio = 0;
    for (enum count_name level = D1_MISSES; level <= LL_MISSES; level++)
        if (before->of[level] * 4 >= before->of[D1_MISSES])
            ratio =
                fmax(ratio, before->of[level] / fmax(after->of[level], before->of[level] / 100));
    return ratio;
}

static void name_object(const struct evidence *evidence, const struct use *use,
                        struct diagnosis *diagnosis)
{
    diagnosis->object = text_copy(use->name);
    diagnosis->object_size = shown_size(evidence, use_object(evidence, use));
}

static void prescribe(const struct evidence *evidence, const struct loop_evidence *loop,
                      const struct verdict *verdicts, size_t leader, struct diagnosis *diagnosis)
{
    const struct verdict *verdict = &verdicts[leader];
    struct counts before = loop->counts;
    struct counts after = counts_after(loop, verdicts, verdict->kind);
    diagnosis->gain = diagnosis->share * (1 - cycles_in_all(&after) / cycles_in_all(&before));
    if (verdict->before) {
        counts_add(&before, &verdict->before->counts, 1);
        counts_add(&after, &verdict->before->counts, 1);
    }
    diagnosis->kind = verdict->kind;
    diagnosis->scope = verdict->widest ? verdict->widest->scope : loop->scope;
    diagnosis->first_line = verdict->first_line;
    diagnosis->traffic_ratio =
        verdict->kind <= ADVICE_CONFLICT ? traffic_ratio(&before, &after) : 0;
    diagnosis->cause = text_copy(verdict->cause);
    diagnosis->remedy = text_copy(verdict->remedy);
    name_object(evidence, &loop->uses.items[leader], diagnosis);

    struct text_list names = list_names(loop, verdicts, verdict->kind);
    if (names.count > 1) {
        text_append(&diagnosis->cause, " The same holds for ");
        append_names(&diagnosis->cause,
                     &(struct text_list){.items = names.items + 1, .count = names.count - 1});
        text_append(&diagnosis->cause, ".");
    }
    text_list_free(&names);
}

static void describe_stream(const struct evidence *evidence, const struct loop_evidence *loop,
                            struct diagnosis *diagnosis)
{
    const double *of = loop->counts.of;
    const char *source = "the L2";
    double bytes = of[D1_MISSES] * evidence->line_size;
    if (of[LL_MISSES] * 3 >= of[L2_MISSES] && of[LL_MISSES] * 8 >= of[D1_MISSES]) {
        source = "memory";
        bytes = of[LL_MISSES] * evidence->line_size + of[BYTES_TO_MEMORY];
    } else if (of[L2_MISSES] * 3 >= of[D1_MISSES]) {
        source = "the last-level cache";
        bytes = of[L2_MISSES] * evidence->line_size;
    }
    struct text_list names = list_names(loop, NULL, ADVICE_STREAM);
    diagnosis->kind = ADVICE_STREAM;
    bool also_computes = cycles_of_work(&loop->counts) > cycles_of_memory(&loop->counts);
    diagnosis->cause =
        text_format("This code is bound by the bandwidth of %s%s. It streams %s bytes", source,
                    also_computes ? ", and as much by its instructions" : "",
                    count_text(names.count ? bytes / loop->iterations : bytes).text);
    text_append(&diagnosis->cause, "%s", names.count ? " per iteration, of " : " in library calls");
    append_names(&diagnosis->cause, &names);
    text_append(&diagnosis->cause, ", and uses %.0f%% of each line.",
                100 * counts_line_use(&loop->counts, evidence->line_size));
    diagnosis->remedy = text_copy("Only less data helps: smaller types, fewer arrays, or more work "
                                  "in each pass over them.");
    if (names.count > 0)
        name_object(evidence, loop->uses.items, diagnosis);
    text_list_free(&names);
}

static void describe_work(const struct loop_evidence *loop, struct diagnosis *diagnosis)
{
    const double *of = loop->counts.of;
    diagnosis->kind = ADVICE_NOT_MEMORY;
    diagnosis->cause = text_format(
        "Memory does not hold this code up. In 1,000 instructions it misses D1 %.1f times, and the "
        "L2 %.1f times.",
        1000 * of[D1_MISSES] / of[INSTRUCTIONS], 1000 * of[L2_MISSES] / of[INSTRUCTIONS]);
    diagnosis->remedy = text_copy("Look at its arithmetic, branches and vectorization instead.");
}

/* The costliest use of the kind whose remedy saves the most; the count of uses if none is worth it.
 */
static size_t choose_leader(const struct loop_evidence *loop, const struct verdict *verdicts)
{
    size_t leader = loop->uses.count;
    double least = (1 - LEAST_SAVING) * cycles_in_all(&loop->counts);
    for (size_t i = 0; i < loop->uses.count; i++) {
        struct counts after = counts_after(loop, verdicts, verdicts[i].kind);
        /* A fusion must be worth it for both loops together. */
        double margin =
            verdicts[i].before ? LEAST_SAVING * cycles_in_all(&verdicts[i].before->counts) : 0;
        if (cycles_in_all(&after) + margin < least) {
            least = cycles_in_all(&after) + margin;
            leader = i;
        }
    }
    return leader;
}

static struct diagnosis diagnose_loop(struct evidence *evidence, const struct loop_evidence *loop)
{
    struct diagnosis diagnosis = {.scope = loop->scope,
                                  .share = evidence_share(evidence, &loop->counts)};
    if (cycles_of_memory(&loop->counts) * 2 < cycles_of_work(&loop->counts)) {
        describe_work(loop, &diagnosis);
        return diagnosis;
    }
    struct verdict *verdicts = allocate(loop->uses.count, sizeof *verdicts);
    for (size_t i = 0; i < loop->uses.count; i++)
        verdicts[i] = judge((struct subject){evidence, loop, &loop->uses.items[i]});
    size_t leader = choose_leader(loop, verdicts);
    if (leader < loop->uses.count)
        prescribe(evidence, loop, verdicts, leader, &diagnosis);
    else
        describe_stream(evidence, loop, &diagnosis);
    for (size_t i = 0; i < loop->uses.count; i++) {
        free(verdicts[i].cause);
        free(verdicts[i].remedy);
    }
    free(verdicts);
    return diagnosis;
}

void diagnose_loops(struct evidence *evidence, struct diagnoses *diagnoses)
{
    /* Of a loop that the bursts hardly met, the trace shows nothing. */
    enum { LEAST_INSTRUCTIONS = 1000 };
    FOR_EACH (const struct loop_evidence, loop, &evidence->loops)
        if (loop->is_studied && loop->counts.of[INSTRUCTIONS] >= LEAST_INSTRUCTIONS)
            ARRAY_PUSH(diagnoses, diagnose_loop(evidence, loop));
}
