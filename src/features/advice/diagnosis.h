/* One row of the advice, and the steps that find them. */
#pragma once

#include "features/advice/evidence.h"

struct diagnosis {
    enum advice_kind kind;
    uint32_t scope;
    uint32_t first_line; /* if the finding begins before its scope; else 0 */
    char *object;        /* NULL if it is about none */
    uint64_t object_size;
    double share; /* of the run */
    double gain;
    double traffic_ratio; /* what is fetched now, over what would be; 0 if that is not the point */
    char *cause;
    char *remedy;
};

struct diagnoses {
    ARRAY_FIELDS(struct diagnosis);
};

static inline bool diagnosis_has_cure(const struct diagnosis *diagnosis)
{
    return diagnosis->kind < ADVICE_STREAM;
}

static inline void diagnosis_free(struct diagnosis *diagnosis)
{
    free(diagnosis->object);
    free(diagnosis->cause);
    free(diagnosis->remedy);
}

/* Each appends what it finds, however small. */
void diagnose_loops(struct evidence *evidence, struct diagnoses *diagnoses);
void diagnose_allocation(const struct evidence *evidence, struct diagnoses *diagnoses);
void diagnose_imbalance(const struct evidence *evidence, struct diagnoses *diagnoses);

/* Appends names as "a, b and c", or "a, b, c and 2 more". */
void append_names(char **text, const struct text_list *names);
