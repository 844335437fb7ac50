/* metrics/default.yaml: the columns that the viewer shows, and the formulas of derived ones. */
#include "report/hpctoolkit/v4.h"

#include <string.h>

enum { LONGEST_FORMULA = 4096 };

/* The viewer's operators take two operands at most. Takes over the operands. */
static char *combine(const struct formula_step *step, char **operands)
{
    static const char *const operators[] = {
        [OP_NEGATE] = "-", [OP_ADD] = "+",   [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*",
        [OP_DIVIDE] = "/", [OP_POWER] = "^", [OP_SQRT] = "sqrt",  [OP_MIN] = "min",
        [OP_MAX] = "max",  [OP_MEAN] = "+",  [OP_SDEV] = NULL,
    };
    const char *name = operators[step->operation];
    bool is_whole = name != NULL;
    for (size_t i = 0; i < step->operands; i++)
        is_whole = is_whole && operands[i] && strlen(operands[i]) < LONGEST_FORMULA;
    char *text = NULL;
    if (is_whole && (step->operation == OP_NEGATE || step->operation == OP_SQRT)) {
        text = text_format("{\"%s\": [%s%s]}", name, step->operation == OP_NEGATE ? "0, " : "",
                           operands[0]);
    } else if (is_whole) {
        text = text_copy(step->operation == OP_MEAN ? "{\"/\": [" : "");
        for (size_t i = 1; i < step->operands; i++)
            text_append(&text, "{\"%s\": [", name);
        for (size_t i = 0; i < step->operands; i++)
            text_append(&text, i ? ", %s]}" : "%s", operands[i]);
        if (step->operation == OP_MEAN)
            text_append(&text, ", %zu]}", step->operands);
    }
    for (size_t i = 0; i < step->operands; i++)
        free(operands[i]);
    return text;
}

/* `references` is by metric. Returns NULL for what the viewer cannot evaluate. */
static char *translate(const struct formula *formula, char *const *references)
{
    char **stack = allocate(formula->count + 1, sizeof *stack);
    size_t depth = 0;
    FOR_EACH (const struct formula_step, step, formula) {
        depth -= step->operands;
        if (step->operation == OP_NUMBER)
            stack[depth] = text_format("%.17g", step->number);
        else if (step->operation == OP_METRIC)
            stack[depth] = references[step->metric] ? text_copy(references[step->metric]) : NULL;
        else
            stack[depth] = combine(step, stack + depth);
        depth++;
    }
    char *text = stack[0];
    free(stack);
    return text;
}

static void write_quoted(FILE *stream, const char *text)
{
    char *ascii = v4_text(text);
    write_json_text(stream, ascii);
    free(ascii);
}

static void begin_root(FILE *stream, const struct metric *metric, const char *render)
{
    fputs("  - name: ", stream);
    write_quoted(stream, metric->name);
    fputs("\n    description: ", stream);
    write_quoted(stream, metric->definition ? metric->definition : metric->name);
    fprintf(stream, "\n    variants:\n      Sum:\n        render: [%s]\n        formula:\n",
            render);
}

static void write_derived(const struct metrics *metrics, char **inclusive, char **exclusive,
                          FILE *stream)
{
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];
        if (metric->kind != METRIC_DERIVED)
            continue;
        inclusive[i] = translate(&metric->formula, inclusive);
        exclusive[i] = translate(&metric->formula, exclusive);
        if (!inclusive[i] || !exclusive[i] || !metric->is_shown)
            continue;
        begin_root(stream, metric, "number");
        fprintf(stream,
                "          inclusive: {standard: %s}\n          exclusive: {standard: %s}\n",
                inclusive[i], exclusive[i]);
    }
}

bool v4_write_yaml(const struct v4_database *database, struct error *error)
{
    const struct metrics *metrics = &database->result->metrics;
    struct output output;
    if (!output_open(&output, database->folder, "metrics/default.yaml", error))
        return false;
    FILE *stream = output.stream;
    fputs("version: 0\ninputs:\n", stream);
    for (size_t id = 0; id < database->metrics.count * V4_SCOPE_COUNT; id++) {
        fprintf(stream, "  - &m%zu {metric: ", id);
        write_quoted(stream, metrics->items[database->metrics.items[id / V4_SCOPE_COUNT]].name);
        fprintf(stream, ", scope: %s, formula: $$, combine: sum}\n",
                v4_scope_names[id % V4_SCOPE_COUNT]);
    }
    fputs("roots:\n", stream);
    char **inclusive = allocate(metrics->count, sizeof *inclusive);
    char **exclusive = allocate(metrics->count, sizeof *exclusive);
    for (size_t m = 0; m < database->metrics.count; m++) {
        uint32_t number = database->metrics.items[m];
        inclusive[number] = text_format("*m%zu", m * V4_SCOPE_COUNT + V4_EXECUTION);
        exclusive[number] = text_format("*m%zu", m * V4_SCOPE_COUNT + V4_LEXICAL);
        begin_root(stream, &metrics->items[number], "number, percent");
        fprintf(stream,
                "          inclusive: {standard: %s}\n"
                "          exclusive: {custom: %s, standard: *m%zu}\n",
                inclusive[number], exclusive[number], m * V4_SCOPE_COUNT + V4_LOCAL);
    }
    write_derived(metrics, inclusive, exclusive, stream);
    for (size_t i = 0; i < metrics->count; i++) {
        free(inclusive[i]);
        free(exclusive[i]);
    }
    free(inclusive);
    free(exclusive);
    return output_close(&output, error);
}
