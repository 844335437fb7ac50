#include "driver/formula.h"

#include <math.h>
#include <string.h>

void formula_free(struct formula *formula)
{
    for (size_t i = 0; i < formula->count; i++)
        free(formula->items[i].name);
    free(formula->items);
    *formula = (struct formula){0};
}

static bool begins_product(const struct formula *formula, size_t at)
{
    const struct formula_step *step = &formula->items[at];
    return at + 2 < formula->count && step->operation == OP_NUMBER &&
           step[1].operation == OP_METRIC && step[2].operation == OP_MULTIPLY;
}

bool formula_is_sum(const struct formula *formula, uint64_t largest_factor)
{
    for (size_t i = 0; i < formula->count; i++) {
        const struct formula_step *step = &formula->items[i];
        if (begins_product(formula, i) && step->number >= 1 &&
            step->number <= (double)largest_factor && step->number == floor(step->number))
            i += 2;
        else if (step->operation != OP_METRIC && step->operation != OP_ADD)
            return false;
    }
    return true;
}

uint64_t formula_factor(const struct formula *formula, size_t step)
{
    return step > 0 && begins_product(formula, step - 1) ? (uint64_t)formula->items[step - 1].number
                                                         : 1;
}

static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static double deviation_of(const double *values, size_t count)
{
    double mean = mean_of(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return sqrt(squares / (double)count);
}

static double extreme_of(const double *values, size_t count, double sign)
{
    double extreme = values[0];
    for (size_t i = 1; i < count; i++)
        if (isnan(values[i]) || sign * values[i] > sign * extreme)
            extreme = values[i];
    return extreme;
}

static double apply(const struct formula_step *step, const double *metrics, const double *operands)
{
    switch (step->operation) {
    case OP_NUMBER:
        return step->number;
    case OP_METRIC:
        return metrics[step->metric];
    case OP_NEGATE:
        return -operands[0];
    case OP_ADD:
        return operands[0] + operands[1];
    case OP_SUBTRACT:
        return operands[0] - operands[1];
    case OP_MULTIPLY:
        return operands[0] * operands[1];
    case OP_DIVIDE:
        return operands[1] != 0 ? operands[0] / operands[1] : NAN;
    case OP_POWER:
        return pow(operands[0], operands[1]);
    case OP_SQRT:
        return sqrt(operands[0]);
    case OP_MIN:
        return extreme_of(operands, step->operands, -1);
    case OP_MAX:
        return extreme_of(operands, step->operands, 1);
    case OP_MEAN:
        return mean_of(operands, step->operands);
    case OP_SDEV:
        return deviation_of(operands, step->operands);
    }
    return NAN;
}

double formula_evaluate(const struct formula *formula, const double *metrics, double *stack)
{
    size_t depth = 0;
    for (size_t i = 0; i < formula->count; i++) {
        depth -= formula->items[i].operands;
        stack[depth] = apply(&formula->items[i], metrics, stack + depth);
        depth++;
    }
    /* Adding zero turns a negative zero into a plain one. */
    return isfinite(stack[0]) ? stack[0] + 0.0 : NAN;
}

static char *join(char *const *operands, size_t count, const char *separator)
{
    char *joined = text_copy("");
    for (size_t i = 0; i < count; i++)
        text_append(&joined, "%s%s", i ? separator : "", operands[i]);
    return joined;
}

static char *spell_statistic(enum operation operation, char *const *operands, size_t count)
{
    char *sum = join(operands, count, "+");
    char *mean = text_format("((%s)/%zu)", sum, count);
    free(sum);
    if (operation == OP_MEAN)
        return mean;
    char *text = text_copy("sqrt((");
    for (size_t i = 0; i < count; i++)
        text_append(&text, "%s(%s-%s)^2", i ? "+" : "", operands[i], mean);
    text_append(&text, ")/%zu)", count);
    free(mean);
    return text;
}

static char *spell(const struct formula_step *step, char *const *names, char *const *operands)
{
    static const char *const symbols[] = {
        [OP_ADD] = "+",   [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*", [OP_DIVIDE] = "/",
        [OP_POWER] = "^", [OP_SQRT] = "sqrt",  [OP_MIN] = "min",    [OP_MAX] = "max",
    };
    enum operation operation = step->operation;
    if (operation == OP_NUMBER)
        return text_format("%.17g", step->number);
    if (operation == OP_METRIC)
        return names[step->metric] ? text_copy(names[step->metric]) : NULL;
    if (operation == OP_NEGATE)
        return text_format("(0-%s)", operands[0]);
    if (operation >= OP_MEAN)
        return spell_statistic(operation, operands, step->operands);
    bool is_call = operation >= OP_SQRT;
    char *joined = join(operands, step->operands, is_call ? "," : symbols[operation]);
    char *text = text_format("%s(%s)", is_call ? symbols[operation] : "", joined);
    free(joined);
    return text;
}

char *formula_for_viewer(const struct formula *formula, char *const *names)
{
    enum { LONGEST = 1 << 12, MOST_STEPS = 256 };
    struct text_list stack = {0};
    ARRAY_RESERVE(&stack, formula->count);
    bool ok = formula->count <= MOST_STEPS;
    for (size_t i = 0; ok && i < formula->count; i++) {
        size_t depth = stack.count - formula->items[i].operands;
        char *text = spell(&formula->items[i], names, stack.items + depth);
        while (stack.count > depth)
            free(stack.items[--stack.count]);
        ARRAY_PUSH(&stack, text);
        ok = text && strlen(text) <= LONGEST;
    }
    char *text = ok && stack.count > 0 ? stack.items[--stack.count] : NULL;
    text_list_free(&stack);
    return text;
}
