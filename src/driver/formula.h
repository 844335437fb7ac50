/* Formulas of derived metrics.
 *
 *     sum     = product { ("+" | "-") product }
 *     product = signed { ("*" | "/") signed }
 *     signed  = "-" signed | atom [ ("^" | "**") signed ]
 *     atom    = NUMBER | NAME | '"' any name '"' | "$" INDEX | "(" sum ")"
 *             | ("min" | "max" | "mean" | "sdev" | "sqrt" | "pow") "(" sum { "," sum } ")"
 */
#pragma once

#include "base/text.h"

enum operation {
    OP_NUMBER,
    OP_METRIC,
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_SQRT,
    OP_MIN,
    OP_MAX,
    OP_MEAN,
    OP_SDEV,
};

struct formula_step {
    enum operation operation;
    size_t operands;
    double number;
    char *name;    /* of a metric; NULL if it was given by index */
    size_t metric; /* set by the parser for an index, else by whoever binds the names */
    size_t column; /* in the text, from 1 */
};

/* Steps in postfix order. A zeroed formula is empty. */
struct formula {
    ARRAY_FIELDS(struct formula_step);
};

/* The formula needs formula_free even after a failure. The error starts with the column. */
bool formula_parse(const char *text, struct formula *formula, struct error *error);
void formula_free(struct formula *formula);

/* Whether it only adds metrics up. Each may have a whole factor before it, up to `largest_factor`.
 */
bool formula_is_sum(const struct formula *formula, uint64_t largest_factor);

/* In such a sum: the factor of the metric at a step. */
uint64_t formula_factor(const struct formula *formula, size_t step);

/* `stack` has room for a value per step. An undefined result, such as x/0, is NaN. */
double formula_evaluate(const struct formula *formula, const double *metrics, double *stack);

/* The formula in hpcviewer's syntax, with each metric replaced by its entry in `names`. NULL if an
 * entry that it needs is NULL, or if it grows too long. The caller frees. */
char *formula_for_viewer(const struct formula *formula, char *const *names);
