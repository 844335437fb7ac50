/* Says why each hot loop is slow, on which variable, and what to change. The scan finds how each
 * instruction walks through memory. The driver sets that beside the model's misses and the sampled
 * time (evidence.h), and applies the rules (rules.h). */
#include "driver/labels.h"
#include "features/advice/accesses.h"
#include "features/advice/ranking.h"
#include "features/advice/study.h"
#include "features/advice/walks.h"

#include <math.h>

static const char *const kind_names[ADVICE_KIND_COUNT] = {
    "interchange", "split",      "block",     "fuse",          "conflict",
    "irregular",   "chase",      "tlb",       "false-sharing", "true-sharing",
    "first-touch", "allocation", "imbalance", "stream",        "not-memory",
};

static uint64_t tenths(double value)
{
    return (uint64_t)llround(10 * fmax(value, 0));
}

static uint64_t text_cell(const struct result *result, const char *text)
{
    return profile_take_text(result->profile, text_copy(text ? text : ""));
}

/* The cells for the file, the lines and the function. */
static void fill_place(const struct result *result, uint32_t number, uint32_t first_line,
                       uint64_t *cells)
{
    const struct scope *scope = &result->tree.scopes.items[number];
    *cells++ = text_cell(result, scope->file);
    *cells++ = first_line ? first_line : scope->line;
    *cells++ = scope->end_line;
    *cells = profile_take_text(result->profile, readable_function_name(&result->tree, number));
}

static char *describe_place(const struct evidence *evidence, const struct diagnosis *diagnosis)
{
    char *label = diagnosis->scope == 0 ? text_copy("the whole program")
                                        : scope_label_from(&evidence->result->tree,
                                                           diagnosis->scope, diagnosis->first_line);
    char *text = text_format("%.0f%% of the %s: %s", 100 * diagnosis->share,
                             evidence->is_timed ? "time" : "modelled time", label);
    if (diagnosis->object)
        text_append(&text, ", on %s", diagnosis->object);
    if (diagnosis->object && diagnosis->object_size != NO_VALUE && diagnosis->object_size > 0)
        text_append(&text, " (%s)", format_size(diagnosis->object_size).text);
    free(label);
    return text;
}

static char *describe_gain(const struct diagnosis *diagnosis)
{
    double ratio = diagnosis->traffic_ratio;
    if (!diagnosis_has_cure(diagnosis))
        return text_copy("None from another order or layout of the data.");
    if (ratio < 1.2)
        return text_format("Up to %.0f%% of the run.", 100 * diagnosis->gain);
    return text_format("%.*f times less traffic here; up to %.0f%% of the run.", ratio < 3, ratio,
                       100 * diagnosis->gain);
}

static void add_advice(struct result *result, const struct evidence *evidence,
                       const struct diagnoses *diagnoses)
{
    enum { ORDER, KIND, PLACE, OBJECT = PLACE + 4, SHARE, BASIS, GAIN, CAUSE, REMEDY };
    struct table table = table_from(&advice_tables[ADVICE_ROWS]);
    FOR_EACH (struct diagnosis, diagnosis, diagnoses) {
        uint64_t *row = table_add(&table, NULL);
        row[ORDER] = table.rows;
        row[KIND] = text_cell(result, kind_names[diagnosis->kind]);
        fill_place(result, diagnosis->scope, diagnosis->first_line, row + PLACE);
        row[OBJECT] = text_cell(result, diagnosis->object);
        row[SHARE] = tenths(100 * diagnosis->share);
        row[BASIS] = !evidence->is_timed;
        row[GAIN] = tenths(100 * diagnosis->gain);
        row[CAUSE] = text_cell(result, diagnosis->cause);
        row[REMEDY] = text_cell(result, diagnosis->remedy);
        ARRAY_PUSH(&result->findings, ((struct finding){
                                          .text = describe_place(evidence, diagnosis),
                                          .kind = kind_names[diagnosis->kind],
                                          .scope = diagnosis->scope,
                                          .share = diagnosis->share,
                                          .gained_share = diagnosis->gain,
                                          .cause = text_copy(diagnosis->cause),
                                          .remedy = text_copy(diagnosis->remedy),
                                          .gain = describe_gain(diagnosis),
                                      }));
        diagnosis_free(diagnosis);
    }
    profile_add_table(result->profile, table);
}

static void add_traffic(struct result *result, const struct evidence *evidence)
{
    enum { PLACE, SHARE = PLACE + 4, ITERATIONS, FROM_L2, TO_MEMORY = FROM_L2 + 3 };
    struct table table = table_from(&advice_tables[ADVICE_TRAFFIC]);
    FOR_EACH (const struct loop_evidence, loop, &evidence->loops) {
        uint64_t share = tenths(100 * evidence_share(evidence, &loop->counts));
        if (loop->iterations == 0 || share == 0)
            continue;
        const double *of = loop->counts.of;
        uint64_t *row = table_add(&table, NULL);
        fill_place(result, loop->scope, 0, row + PLACE);
        row[SHARE] = share;
        row[ITERATIONS] = (uint64_t)loop->iterations;
        for (enum count_name level = D1_MISSES; level <= LL_MISSES; level++)
            row[FROM_L2 + level - D1_MISSES] =
                tenths(of[level] * evidence->line_size / loop->iterations);
        row[TO_MEMORY] = tenths(of[BYTES_TO_MEMORY] / loop->iterations);
    }
    table_sort(&table, order_by_largest(SHARE, 1));
    profile_add_table(result->profile, table);
}

static void derive(struct result *result, const void *settings)
{
    (void)settings;
    struct evidence evidence;
    if (evidence_gather(&evidence, result)) {
        struct diagnoses diagnoses = {0};
        evidence_study_hot_loops(&evidence);
        diagnose_loops(&evidence, &diagnoses);
        diagnose_allocation(&evidence, &diagnoses);
        diagnose_imbalance(&evidence, &diagnoses);
        diagnoses_rank(&evidence, &diagnoses);
        add_advice(result, &evidence, &diagnoses);
        add_traffic(result, &evidence);
        profile_add_table(result->profile, accesses_tabulate(&evidence));
        result->is_diagnosed = diagnoses.count > 0;
        free(diagnoses.items);
    }
    evidence_free(&evidence);
}

const struct feature advice_feature = {
    .name = "advice",
    .tables = advice_tables,
    .analysis = &walks_analysis,
    .derive = derive,
};
