/* Rules for data that is fetched again after a cache has lost it. */
#include "driver/labels.h"
#include "features/advice/nests.h"
#include "features/advice/rules.h"

#include <math.h>

static const double SAME_RANGE = 0.75;

/* The cache that a block should fit: the last one that is a core's own. */
struct target {
    const char *name;
    double room; /* half of it, since other data passes through */
    enum count_name misses;
};

static struct target block_target(const struct evidence *evidence)
{
    double l2_size = (double)evidence->machine[MACHINE_L2_SIZE];
    if (l2_size > 0)
        return (struct target){"the L2", l2_size / 2, L2_MISSES};
    return (struct target){"D1", (double)evidence->machine[MACHINE_D1_SIZE] / 2, D1_MISSES};
}

/* Whether each iteration of `outer` works on new data. A loop over time steps does not, and its
 * iterations can seldom be mixed. */
static bool moves_on(const struct evidence *evidence, const struct loop_evidence *inner,
                     const struct loop_evidence *outer)
{
    for (const struct loop_evidence *loop = inner;; loop = evidence_outer_loop(evidence, loop)) {
        FOR_EACH (const struct use, use, &loop->uses)
            FOR_EACH (const struct access, access, &use->accesses) {
                double period = access_executions(access) / outer->executions;
                if (period >= 0.5 && walk_stride_at(&access->walk, period) > 0)
                    return true;
            }
        if (loop == outer)
            return false;
    }
}

bool rule_of_sweeps(struct subject subject, struct verdict *verdict)
{
    const struct evidence *evidence = subject.evidence;
    const struct use *use = subject.use;
    const struct walk *walk = use_walk(use);
    size_t level = 1;
    while (level < walk->depth && walk->levels[level].stride > 0)
        level++;
    if (level >= walk->depth || use->counts.of[STORES] > 0)
        return false;
    struct target target = block_target(evidence);
    double footprint = walk_footprint(walk, level, evidence->line_size);
    const struct loop_evidence *outer =
        nest_find_loop(evidence, subject.loop, use->accesses.items, walk->levels[level].period);
    if (footprint <= target.room || !outer || !moves_on(evidence, subject.loop, outer))
        return false;

    const struct loop_evidence *swept = subject.loop;
    while (evidence_outer_loop(evidence, swept) != outer)
        swept = evidence_outer_loop(evidence, swept);
    char *outer_name = nest_loop_phrase(evidence, outer, subject.loop);
    char *swept_name = nest_loop_phrase(evidence, swept, subject.loop);
    double trip = (swept == subject.loop ? swept->iterations : swept->executions) /
                  fmax(outer->executions, 1);
    verdict->kind = ADVICE_BLOCK;
    verdict->after =
        counts_with_fewer_misses(use->counts, target.misses, 1 / walk->levels[level].trip);
    verdict->widest = outer;
    verdict->cause =
        text_format("Each iteration of %s reads the same %s of %s, which %s cannot keep.",
                    outer_name, size_text(footprint).text, use->name, target.name);
    verdict->remedy = text_format(
        "Cut %s into blocks of about %s iterations, which fit %s, and run all of %s on one block "
        "before the next.",
        swept_name, count_text(exp2(floor(log2(fmax(1, trip * target.room / footprint))))).text,
        target.name, outer_name);
    free(swept_name);
    free(outer_name);
    return true;
}

/* The distance between the first and the last of the accesses that sweep the same range. */
static double stencil_reach(const struct use *use)
{
    const struct walk *leader = use_walk(use);
    uint64_t first = leader->low;
    uint64_t last = leader->low;
    FOR_EACH (const struct access, access, &use->accesses) {
        const struct walk *walk = &access->walk;
        if (walk->levels[0].stride == leader->levels[0].stride &&
            walks_overlap(walk, leader) >= SAME_RANGE) {
            first = min_u64(first, walk->low);
            last = max_u64(last, walk->low);
        }
    }
    return (double)(last - first);
}

bool rule_of_layers(struct subject subject, struct verdict *verdict)
{
    const struct evidence *evidence = subject.evidence;
    const struct use *use = subject.use;
    struct target target = block_target(evidence);
    double lines = access_executions(use->accesses.items) *
                   fmin(1, use_walk(use)->levels[0].stride / evidence->line_size);
    double fetches = use->counts.of[target.misses] / fmax(lines, 1);
    double reach = stencil_reach(use);
    if (lines == 0 || fetches < 1.8 || reach * 2 < target.room)
        return false;
    double needed = use->counts.of[LL_MISSES] > lines ? lines / use->counts.of[LL_MISSES] : 1;
    verdict->kind = ADVICE_BLOCK;
    verdict->after = counts_with_fewer_misses(use->counts, LL_MISSES, needed);
    verdict->after.of[target.misses] = lines;
    verdict->after.of[L2_MISSES] = lines;
    verdict->widest = evidence_outer_loop(evidence, subject.loop);
    verdict->cause = text_format("The stencil reaches over %s of %s, which %s cannot keep, so it "
                                 "fetches each line %.0f times.",
                                 size_text(reach).text, use->name, target.name, fetches);
    verdict->remedy = text_format(
        "Cut the rows or planes into %.0f blocks or more, which fit %s, and sweep one block after "
        "the other.",
        ceil(2 * reach / target.room), target.name);
    return true;
}

/* The outermost loop around `loop`, or itself, that does not hold the line. */
static const struct loop_evidence *nest_without(const struct evidence *evidence,
                                                const struct loop_evidence *loop, uint32_t line)
{
    const char *file = evidence_scope(evidence, loop->scope)->file;
    for (const struct loop_evidence *outer; (outer = evidence_outer_loop(evidence, loop));
         loop = outer) {
        const struct scope *scope = evidence_scope(evidence, outer->scope);
        if (scope->file != file || (scope->line <= line && line <= scope->end_line))
            break;
    }
    return loop;
}

/* A statement between two loops may need all that the first one computes. */
static bool follows_at_once(struct evidence *evidence, const struct scope *first,
                            const struct scope *second)
{
    if (first->kind != SCOPE_LOOP || second->kind != SCOPE_LOOP || first->file != second->file ||
        first->line == 0 || first->end_line >= second->line)
        return false;
    const struct tokens *tokens = source_tokens_of(&evidence->objects.sources, first->file);
    if (tokens->count == 0)
        return second->line - first->end_line <= 2;
    return tokens_from_line(tokens, first->end_line + 1) == tokens_from_line(tokens, second->line);
}

/* Whether an iteration takes only its own elements of the object, so that fusing keeps the order.
 */
static bool is_pointwise(const struct use *use, double line_size)
{
    const struct walk *walk = use_walk(use);
    double most = 0;
    FOR_EACH (const struct access, access, &use->accesses)
        most = fmax(most, access_executions(access) * access->walk.levels[0].stride);
    return walk->depth > 0 && walk->levels[0].stride > 0 &&
           walk->levels[0].stride <= 4 * line_size && use->counts.of[BYTES_READ] <= 1.5 * most;
}

static bool has_just_had(struct subject subject, const struct loop_evidence *earlier)
{
    const struct evidence *evidence = subject.evidence;
    double ratio = earlier->iterations / fmax(subject.loop->iterations, 1);
    bool has_had = false;
    FOR_EACH (const struct use, first, &earlier->uses)
        FOR_EACH (const struct use, second, &subject.loop->uses) {
            bool is_written = first->counts.of[STORES] + second->counts.of[STORES] > 0;
            if (first->object != second->object || use_walk(first)->levels[0].stride == 0)
                continue;
            if (is_written && !(is_pointwise(first, evidence->line_size) &&
                                is_pointwise(second, evidence->line_size)))
                return false;
            has_had |= second == subject.use &&
                       walks_overlap(use_walk(first), use_walk(second)) >= SAME_RANGE;
        }
    return has_had && ratio > 0.25 && ratio < 4;
}

bool rule_of_neighbours(struct subject subject, struct verdict *verdict)
{
    struct evidence *evidence = subject.evidence;
    const struct use *use = subject.use;
    uint32_t line = evidence_scope(evidence, subject.loop->scope)->line;
    if (use_walk(use)->depth == 0 || use->counts.of[L2_MISSES] * 2 < use->counts.of[D1_MISSES])
        return false;
    FOR_EACH (const struct loop_evidence, earlier, &evidence->loops) {
        if (!earlier->is_studied || earlier == subject.loop || !has_just_had(subject, earlier))
            continue;
        const struct loop_evidence *first = nest_without(evidence, earlier, line);
        const struct loop_evidence *second =
            nest_without(evidence, subject.loop, evidence_scope(evidence, earlier->scope)->line);
        if (!follows_at_once(evidence, evidence_scope(evidence, first->scope),
                             evidence_scope(evidence, second->scope)))
            continue;
        verdict->kind = ADVICE_FUSE;
        verdict->after = counts_with_fewer_misses(use->counts, D1_MISSES, 0);
        verdict->widest = second;
        verdict->before = earlier;
        verdict->first_line = evidence_scope(evidence, first->scope)->line;
        line = evidence_scope(evidence, second->scope)->line;
        verdict->cause = text_format(
            "The loop at line %u fetches %s again, right after the loop at line %u has had it.",
            line, use->name, verdict->first_line);
        verdict->remedy =
            text_format("Join the loops at lines %u and %u into one.", verdict->first_line, line);
        return true;
    }
    return false;
}
