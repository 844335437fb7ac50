#include "driver/formula.h"

#include <string.h>

enum { DEEPEST_FORMULA = 200, LONGEST_FORMULA = 1 << 16 };

struct parser {
    const char *text;
    const char *at;
    unsigned depth;
    struct formula *formula;
    struct error *error;
};

static const struct {
    const char *name;
    enum operation operation;
    size_t operands; /* 0 for any number */
} functions[] = {
    {"min", OP_MIN, 0},   {"max", OP_MAX, 0},   {"mean", OP_MEAN, 0},
    {"sdev", OP_SDEV, 0}, {"sqrt", OP_SQRT, 1}, {"pow", OP_POWER, 2},
};

static size_t column_of(const struct parser *parser, const char *at)
{
    return (size_t)(at - parser->text) + 1;
}

static bool expected(struct parser *parser, const char *what)
{
    return FAIL_USAGE(parser->error, "column %zu: expected %s", column_of(parser, parser->at),
                      what);
}

static void skip_spaces(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
}

static bool accept(struct parser *parser, const char *token)
{
    skip_spaces(parser);
    if (!text_starts_with(parser->at, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static bool emit(struct parser *parser, enum operation operation, size_t operands)
{
    ARRAY_PUSH(parser->formula,
               ((struct formula_step){.operation = operation, .operands = operands}));
    return true;
}

static bool emit_metric(struct parser *parser, const char *start, char *name, size_t index)
{
    struct formula_step step = {.operation = OP_METRIC, .metric = index};
    step.name = name;
    step.column = column_of(parser, start);
    ARRAY_PUSH(parser->formula, step);
    return true;
}

// NOLINTBEGIN(misc-no-recursion): parse_signed bounds the depth.
static bool parse_sum(struct parser *parser);

static bool parse_call(struct parser *parser, const char *name, size_t length)
{
    size_t known = 0;
    while (known < COUNT_OF(functions) && (strlen(functions[known].name) != length ||
                                           strncmp(functions[known].name, name, length) != 0))
        known++;
    if (known == COUNT_OF(functions)) {
        parser->at = name;
        return expected(parser, "one of the functions min, max, mean, sdev, sqrt and pow");
    }
    size_t wanted = functions[known].operands;
    size_t operands = 0;
    do {
        if (!parse_sum(parser))
            return false;
    } while (++operands != wanted && accept(parser, ","));
    if (operands < wanted)
        return expected(parser, "a comma and another argument");
    return accept(parser, ")") ? emit(parser, functions[known].operation, operands)
                               : expected(parser, "\")\"");
}

static bool parse_atom(struct parser *parser)
{
    if (accept(parser, "("))
        return parse_sum(parser) && (accept(parser, ")") || expected(parser, "\")\""));
    const char *start = parser->at;
    char *end;
    if (*start == '"' && (end = strchr(start + 1, '"'))) {
        parser->at = end + 1;
        return emit_metric(parser, start, text_copy_prefix(start + 1, (size_t)(end - start - 1)),
                           0);
    }
    if (*start == '$' && isdigit((unsigned char)start[1])) {
        size_t index = strtoull(start + 1, &end, 10);
        parser->at = end;
        return emit_metric(parser, start, NULL, index);
    }
    if (isdigit((unsigned char)start[*start == '.'])) {
        emit(parser, OP_NUMBER, 0);
        ARRAY_LAST(parser->formula)->number = strtod(start, &end);
        parser->at = end;
        return true;
    }
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == ':')
        parser->at++;
    size_t length = (size_t)(parser->at - start);
    if (length == 0)
        return expected(parser, "a number, a metric or \"(\"");
    return accept(parser, "(") ? parse_call(parser, start, length)
                               : emit_metric(parser, start, text_copy_prefix(start, length), 0);
}

static bool parse_signed(struct parser *parser)
{
    if (++parser->depth > DEEPEST_FORMULA)
        return expected(parser, "at most 200 levels of nesting");
    bool ok;
    if (accept(parser, "-")) {
        ok = parse_signed(parser) && emit(parser, OP_NEGATE, 1);
    } else {
        ok = parse_atom(parser);
        if (ok && (accept(parser, "^") || accept(parser, "**")))
            ok = parse_signed(parser) && emit(parser, OP_POWER, 2);
    }
    parser->depth--;
    return ok;
}

static bool parse_product(struct parser *parser)
{
    bool ok = parse_signed(parser);
    while (ok && (accept(parser, "*") || accept(parser, "/"))) {
        enum operation operation = parser->at[-1] == '*' ? OP_MULTIPLY : OP_DIVIDE;
        ok = parse_signed(parser) && emit(parser, operation, 2);
    }
    return ok;
}

static bool parse_sum(struct parser *parser)
{
    bool ok = parse_product(parser);
    while (ok && (accept(parser, "+") || accept(parser, "-"))) {
        enum operation operation = parser->at[-1] == '+' ? OP_ADD : OP_SUBTRACT;
        ok = parse_product(parser) && emit(parser, operation, 2);
    }
    return ok;
}
// NOLINTEND(misc-no-recursion)

bool formula_parse(const char *text, struct formula *formula, struct error *error)
{
    struct parser parser = {.text = text, .at = text, .formula = formula, .error = error};
    if (strlen(text) > LONGEST_FORMULA)
        return expected(&parser, "at most 65536 characters");
    return parse_sum(&parser) && (!*parser.at || expected(&parser, "an operator or the end"));
}
