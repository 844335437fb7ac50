/* Rules for data that lies otherwise than the loop walks it. */
#include "features/advice/nests.h"
#include "features/advice/rules.h"

#include <math.h>

static const double MOSTLY_CONFLICTS = 0.7;
static const double POOR_LINE_USE = 0.55;
enum { LONGEST_PREFETCHED_STRIDE = 2048 };

static double line_use(struct subject subject)
{
    return counts_line_use(&subject.use->counts, subject.evidence->line_size);
}

static char *describe_line_use(struct subject subject)
{
    double line_size = subject.evidence->line_size;
    return text_format("uses %.0f of every %.0f that it fetches", line_use(subject) * line_size,
                       line_size);
}

/* The level at which a walk with a long stride moves on to the next bytes; 0 if there is none. */
static size_t find_short_level(const struct walk *walk, double line_size)
{
    if (walk->depth == 0 || walk->levels[0].stride < line_size)
        return 0;
    for (size_t level = 1; level < walk->depth; level++) {
        double stride = walk->levels[level].stride;
        if (stride > 0 && stride <= line_size && stride * 2 <= walk->levels[0].stride)
            return level;
    }
    return 0;
}

/* Whether as much would take long strides if the loop of this period were the innermost. */
static bool swap_is_no_cure(struct subject subject, double period)
{
    double line_size = subject.evidence->line_size;
    double long_now = 0;
    double long_then = 0;
    FOR_EACH (const struct use, use, &subject.loop->uses)
        FOR_EACH (const struct access, access, &use->accesses) {
            const struct walk *walk = &access->walk;
            double bytes = access_executions(access) * walk->size;
            long_now += find_short_level(walk, line_size) ? bytes : 0;
            long_then += walk_stride_at(walk, period) > 2 * line_size ? bytes : 0;
        }
    return long_then * 2 > long_now;
}

/* Whether a column that is far smaller than the L2 misses it all the same. */
static bool has_l2_conflicts(struct subject subject)
{
    const struct evidence *evidence = subject.evidence;
    const struct walk *walk = use_walk(subject.use);
    const double *of = subject.use->counts.of;
    size_t level = find_short_level(walk, evidence->line_size);
    return level > 0 && fmod(walk->levels[0].stride, 8 * evidence->line_size) == 0 &&
           4 * walk_footprint(walk, level, evidence->line_size) <=
               (double)evidence->machine[MACHINE_L2_SIZE] &&
           of[L2_MISSES] >= MOSTLY_CONFLICTS * of[D1_MISSES] && line_use(subject) <= POOR_LINE_USE;
}

static void advise_tiles(struct subject subject, const char *inner, const char *outer,
                         struct verdict *verdict)
{
    double elements = (double)subject.evidence->machine[MACHINE_D1_SIZE] / 2 /
                      (double)(subject.loop->uses.count * sizeof(double));
    verdict->kind = ADVICE_BLOCK;
    text_append(&verdict->cause, " Another access goes the other way, so a swap would not help.");
    verdict->remedy =
        text_format("Block %s and %s into tiles of about %.0f iterations each way, which fit D1.",
                    outer, inner, exp2(floor(log2(sqrt(elements)))));
}

bool rule_of_columns(struct subject subject, struct verdict *verdict)
{
    const struct evidence *evidence = subject.evidence;
    const struct use *use = subject.use;
    const struct walk *walk = use_walk(use);
    size_t level = find_short_level(walk, evidence->line_size);
    if (level == 0)
        return false;
    double period = walk->levels[level].period;
    bool needs_tiles = swap_is_no_cure(subject, period);
    bool has_conflicts =
        counts_conflict_share(&use->counts) >= MOSTLY_CONFLICTS || has_l2_conflicts(subject);
    if (needs_tiles && has_conflicts)
        return false;

    verdict->kind = ADVICE_INTERCHANGE;
    verdict->after = counts_in_order(use->counts, line_use(subject));
    verdict->widest = nest_find_loop(evidence, subject.loop, use->accesses.items, period);
    char *usage = line_use(subject) < 0.9 ? describe_line_use(subject)
                                          : text_copy("takes a single line from each place");
    char *inner = nest_loop_phrase(evidence, subject.loop, subject.loop);
    char *outer = nest_loop_phrase(evidence, verdict->widest, subject.loop);
    verdict->cause = text_format("The inner loop steps through %s by %s bytes, and %s.", use->name,
                                 count_text(walk->levels[0].stride).text, usage);
    if (needs_tiles)
        advise_tiles(subject, inner, outer, verdict);
    else
        verdict->remedy = text_format("Swap %s with %s. If their order matters, %s.", inner, outer,
                                      has_conflicts ? "pad each row by one cache line"
                                                    : "store the array transposed");
    free(outer);
    free(inner);
    free(usage);
    return true;
}

bool rule_of_conflicts(struct subject subject, struct verdict *verdict)
{
    const struct use *use = subject.use;
    const uint64_t *machine = subject.evidence->machine;
    double share = counts_conflict_share(&use->counts);
    bool is_in_l2 = share < MOSTLY_CONFLICTS;
    if (is_in_l2 && !has_l2_conflicts(subject))
        return false;
    double stride = use_walk(use)->levels[0].stride;
    double line_size = subject.evidence->line_size;
    share = is_in_l2 ? 1 - line_use(subject) : share;
    verdict->kind = ADVICE_CONFLICT;
    verdict->after =
        counts_with_fewer_misses(use->counts, is_in_l2 ? L2_MISSES : D1_MISSES, 1 - share);
    verdict->cause =
        text_format("%.0f%% of the misses on %s are conflicts: ", 100 * share, use->name);
    if (stride > line_size) {
        text_append(&verdict->cause, "steps of %s bytes lead to only a few sets of %s.",
                    count_text(stride).text, is_in_l2 ? "the L2" : "D1");
        verdict->remedy = text_format("Pad the rows of %s by %.0f bytes, to a step of %s.",
                                      use->name, line_size, count_text(stride + line_size).text);
        return true;
    }
    text_append(&verdict->cause,
                "the loop's streams lie a multiple of %s bytes apart, so they meet in one set of "
                "D1, which holds %ju lines.",
                format_count(machine[MACHINE_D1_SIZE] / machine[MACHINE_D1_WAYS]).text,
                (uintmax_t)machine[MACHINE_D1_WAYS]);
    verdict->remedy = text_format(
        "Pad each array or row by %.0f bytes, so that no two start in the same set.", line_size);
    return true;
}

bool rule_of_pages(struct subject subject, struct verdict *verdict)
{
    const struct use *use = subject.use;
    const double *of = use->counts.of;
    if (of[TLB_MISSES] <= 2 * of[L2_MISSES] || of[TLB_MISSES] * 8 < of[D1_MISSES])
        return false;
    verdict->kind = ADVICE_TLB;
    verdict->after.of[TLB_MISSES] = verdict->after.of[CHAINED_CYCLES] = 0;
    verdict->cause = text_format(
        "What the loop uses of %s fits the caches, but lies on too many pages of %s: %.0f%% of its "
        "accesses miss the TLB.",
        use->name, format_size(subject.evidence->machine[MACHINE_PAGE_SIZE]).text,
        100 * of[TLB_MISSES] / fmax(of[LOADS] + of[STORES], of[TLB_MISSES]));
    verdict->remedy = text_format("Put %s on huge pages, as with madvise(MADV_HUGEPAGE), or pack "
                                  "the used parts together.",
                                  use->name);
    return true;
}

static char *describe_misses(const struct counts *counts)
{
    const double *of = counts->of;
    double accesses = fmax(of[LOADS] + of[STORES], of[D1_MISSES]);
    if (of[LL_MISSES] * 4 >= of[L2_MISSES] && of[LL_MISSES] * 20 >= of[D1_MISSES])
        return text_format("%.0f%% of the accesses go to memory", 100 * of[LL_MISSES] / accesses);
    if (of[L2_MISSES] * 4 >= of[D1_MISSES])
        return text_format("%.0f%% of the accesses miss the L2", 100 * of[L2_MISSES] / accesses);
    return text_format("%.0f%% of the accesses miss D1", 100 * of[D1_MISSES] / accesses);
}

bool rule_of_scatter(struct subject subject, struct verdict *verdict)
{
    /* Shorter runs than this are the parts of one lookup. */
    enum { LEAST_LINES_IN_RUN = 8 };
    const struct use *use = subject.use;
    const struct walk *walk = use_walk(use);
    const struct walk_level *first = walk->levels;
    /* What the L2 holds needs no prefetcher. */
    bool has_long_steps = first->stride > LONGEST_PREFETCHED_STRIDE &&
                          use->counts.of[L2_MISSES] * 8 >= use->counts.of[D1_MISSES];
    bool has_short_runs = walk->depth == 1 && first->stride * first->trip <
                                                  LEAST_LINES_IN_RUN * subject.evidence->line_size;
    bool is_hidden = use->counts.of[UNHIDDEN_L2_MISSES] * 8 < use->counts.of[L2_MISSES];
    if (!walk->is_known || is_hidden || (walk->depth > 0 && !has_long_steps && !has_short_runs))
        return false;
    char *misses = describe_misses(&use->counts);
    verdict->after = counts_in_order(use->counts, line_use(subject));
    if (use->counts.of[CHAINED_CYCLES] > 0) {
        verdict->kind = ADVICE_CHASE;
        verdict->cause = text_format("Each address in %s comes from the load before it, so the "
                                     "misses cannot overlap, and %s.",
                                     use->name, misses);
        verdict->remedy = text_copy("Lay the nodes out in the order in which they are visited, or "
                                    "follow several chains at once.");
    } else {
        verdict->kind = ADVICE_IRREGULAR;
        verdict->cause =
            has_long_steps
                ? text_format("The loop jumps through %s by %s bytes, which is too far for a "
                              "prefetcher, and %s.",
                              use->name, count_text(first->stride).text, misses)
                : text_format(
                      "The loop looks up %s in an order that no prefetcher follows, and %s.",
                      use->name, misses);
        verdict->remedy = text_format("Sort the lookups, or renumber %s, so that neighbours are "
                                      "used together. Or prefetch a few lookups ahead.",
                                      use->name);
    }
    free(misses);
    return true;
}

bool rule_of_fields(struct subject subject, struct verdict *verdict)
{
    const struct use *use = subject.use;
    const struct walk *walk = use_walk(use);
    double stride = walk->levels[0].stride;
    if (stride <= walk->size || line_use(subject) > POOR_LINE_USE)
        return false;
    char *usage = describe_line_use(subject);
    verdict->kind = ADVICE_SPLIT;
    verdict->after = counts_with_fewer_misses(use->counts, D1_MISSES, line_use(subject));
    verdict->cause = text_format("The loop steps through %s by %s bytes, and %s.", use->name,
                                 count_text(stride).text, usage);
    verdict->remedy = text_format("Keep what this loop uses side by side: make %s a structure of "
                                  "arrays, or reorder its dimensions.",
                                  use->name);
    free(usage);
    return true;
}
