/* One object file of a program built for gcov: its notes, its accounts and its merged counters. */
#pragma once

#include "features/gcov/files/merge.h"
#include "features/gcov/linear_totals.h"
#include "ledger/ledger.h"

enum merging { MEASURED, WEIGHTED, MERGING_COUNT };

struct covered_object {

    struct gcov_notes notes;
    struct function_layout *layouts;
    struct linear_totals totals;
    struct u32_array accounts; /* for each reported function: its own, its loops', its lines' */
    uint32_t *first_account;   /* by function */

    char *data_name; /* of its .gcda file within the first set that has one; NULL before */
    uint32_t first_process;
    struct gcov_counters merged[MERGING_COUNT];
};

/* Takes over the notes. False if a flow graph cannot be solved; the object must be freed anyway. */
bool covered_object_open(struct covered_object *object, struct gcov_notes notes,
                         struct ledger *ledger);
void covered_object_free(struct covered_object *object);

/* One function with its flow graph solved. */
struct solved_function {
    const struct covered_object *object;
    const struct gcov_function *function;
    const struct function_layout *layout;
    const uint64_t *counts;
};

typedef void function_visitor(void *context, const struct solved_function *solved);

/* Visits the reported functions that ran, or with `all` every one. The counters must fit. */
void covered_object_solve(const struct covered_object *object, const struct gcov_counters *counters,
                          bool all, function_visitor *visit, void *context);

uint64_t solved_line_count(const struct solved_function *solved, const struct line_layout *line);

/* The context of charge_function. */
struct charger {
    struct ledger *ledger;
    size_t first_metric;
    struct ratio factor;
    bool is_total; /* of all sets, as opposed to the current thread's */
};

function_visitor charge_function;

/* Charges one set's counters, which must fit, to the ledger's current thread. */
void covered_object_charge_set(const struct covered_object *object,
                               const struct gcov_counters *counters, struct charger *charger);
