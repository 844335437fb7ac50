#include "features/advice/ranking.h"

static const double LEAST_SHARE = 0.02;

/* A loop with no cure is ordered as if this part of its time could be gained. */
static const double WEIGHT_WITHOUT_CURE = 0.25;

static uint32_t first_line(const struct evidence *evidence, const struct diagnosis *diagnosis)
{
    return diagnosis->first_line ? diagnosis->first_line
                                 : evidence_scope(evidence, diagnosis->scope)->line;
}

/* By the source, since a loop can have been inlined in several places. */
static bool holds(const struct evidence *evidence, const struct diagnosis *whole,
                  const struct diagnosis *part)
{
    const struct scope *a = evidence_scope(evidence, whole->scope);
    const struct scope *b = evidence_scope(evidence, part->scope);
    return a == b ||
           (a->kind == SCOPE_LOOP && b->kind == SCOPE_LOOP && a->line > 0 && a->file == b->file &&
            first_line(evidence, whole) <= first_line(evidence, part) &&
            b->end_line <= a->end_line);
}

static bool is_about_loop(const struct diagnosis *diagnosis)
{
    return diagnosis->kind != ADVICE_ALLOCATION && diagnosis->kind != ADVICE_IMBALANCE;
}

/* Lets `kept` stand for `other` too, if they say the same. */
static bool absorb(const struct evidence *evidence, struct diagnosis *kept,
                   const struct diagnosis *other)
{
    bool is_inside = holds(evidence, kept, other);
    bool is_around = !is_inside && holds(evidence, other, kept);
    if (kept->kind == ADVICE_IMBALANCE)
        return is_inside && !diagnosis_has_cure(other);
    if (!is_about_loop(kept) || !is_about_loop(other) || !(is_inside || is_around))
        return false;
    bool says_same =
        kept->kind == other->kind && (!diagnosis_has_cure(kept) || kept->scope == other->scope ||
                                      text_equal(kept->object, other->object));
    /* The outer loop of short inner ones has much of their overhead. */
    bool is_overhead = is_around && other->share >= LEAST_SHARE && !diagnosis_has_cure(other) &&
                       !diagnosis_has_cure(kept);
    bool is_covered = is_inside && diagnosis_has_cure(kept) && !diagnosis_has_cure(other);
    if (!is_overhead && !is_covered && !(says_same && (is_inside || other->share >= LEAST_SHARE)))
        return false;
    if (is_around) {
        kept->scope = other->scope;
        kept->first_line = other->first_line;
    }
    kept->share += other->share;
    kept->gain += other->gain;
    return true;
}

static double weight_of(const struct diagnosis *diagnosis)
{
    return diagnosis_has_cure(diagnosis) ? diagnosis->gain : diagnosis->share * WEIGHT_WITHOUT_CURE;
}

static int compare_diagnoses(const void *left, const void *right)
{
    const struct diagnosis *a = left;
    const struct diagnosis *b = right;
    int order = (weight_of(a) < weight_of(b)) - (weight_of(a) > weight_of(b));
    order = order ? order : compare_u64(a->scope, b->scope);
    return order ? order : compare_u64(a->kind, b->kind);
}

static void drop_trifles(struct diagnoses *diagnoses)
{
    size_t kept = 0;
    FOR_EACH (struct diagnosis, diagnosis, diagnoses) {
        if (diagnosis->share >= LEAST_SHARE)
            diagnoses->items[kept++] = *diagnosis;
        else
            diagnosis_free(diagnosis);
    }
    diagnoses->count = kept;
}

void diagnoses_rank(const struct evidence *evidence, struct diagnoses *diagnoses)
{
    ARRAY_SORT(diagnoses, compare_diagnoses);
    FOR_EACH (struct diagnosis, kept, diagnoses)
        FOR_EACH (struct diagnosis, other, diagnoses)
            if (other != kept && kept->share > 0 && other->share > 0 &&
                (other > kept || (diagnosis_has_cure(kept) && !diagnosis_has_cure(other))) &&
                absorb(evidence, kept, other))
                other->share = 0;
    drop_trifles(diagnoses);
    ARRAY_SORT(diagnoses, compare_diagnoses);
}
