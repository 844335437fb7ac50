#include "cli/mathml.h"

#include <string.h>

enum { DEEPEST_MATHML = 64, LONGEST_MATHML = 1 << 16 };

struct mathml_operator {
    const char *element;
    const char *function;
    const char *separator;
    size_t least_operands;
    size_t most_operands;
};

enum { MANY = 1024 };

static const struct mathml_operator operators[] = {
    {"plus", "", " + ", 1, MANY},  {"times", "", " * ", 1, MANY},   {"minus", "", " - ", 1, 2},
    {"divide", "", " / ", 2, 2},   {"power", "", " ^ ", 2, 2},      {"max", "max", ", ", 1, MANY},
    {"min", "min", ", ", 1, MANY}, {"mean", "mean", ", ", 1, MANY}, {"sdev", "sdev", ", ", 1, MANY},
};

static bool opens_level(const char *name)
{
    return text_equal(name, "math") || text_equal(name, "apply");
}

bool mathml_start(struct mathml *mathml, const char *name, struct error *error)
{
    if (mathml->levels.count > DEEPEST_MATHML)
        return FAIL(error, "the formula nests deeper than %d; split it up", DEEPEST_MATHML);
    if (text_equal(name, mathml->levels.count == 0 ? "math" : "apply")) {
        ARRAY_PUSH(&mathml->levels, (struct mathml_level){0});
        return true;
    }
    if (text_equal(name, "ci") || text_equal(name, "cn"))
        return true;
    struct mathml_level *level = ARRAY_LAST(&mathml->levels);
    bool can_be_operator = mathml->levels.count > 1 && !level->operation && !level->operands.count;
    for (size_t i = 0; can_be_operator && i < COUNT_OF(operators); i++) {
        if (text_equal(operators[i].element, name)) {
            level->operation = &operators[i];
            return true;
        }
    }
    return FAIL(error,
                "<%.40s> cannot stand here; use <ci>, <cn>, or <apply> starting with plus, minus, "
                "times, divide, power, min, max, mean or sdev",
                name);
}

static char *spell_application(const struct mathml_level *level, struct error *error)
{
    const struct mathml_operator *operation = level->operation;
    size_t count = level->operands.count;
    if (!operation || count < operation->least_operands || count > operation->most_operands) {
        error_set(error, EXIT_FAILED, "<apply> of %s has %zu operands; correct the formula",
                  operation ? operation->element : "no operator", count);
        return NULL;
    }
    bool negates = count == 1 && text_equal(operation->element, "minus");
    char *text = text_format("%s(%s", operation->function, negates ? "-" : "");
    for (size_t i = 0; i < count && strlen(text) <= LONGEST_MATHML; i++)
        text_append(&text, "%s%s", i ? operation->separator : "", level->operands.items[i]);
    text_append(&text, ")");
    return text;
}

static char *spell_leaf(const char *name, const char *text, struct error *error)
{
    char *end;
    (void)strtod(text, &end);
    bool is_number = text_equal(name, "cn");
    if (!*text || (is_number ? *end != '\0' : strchr(text, '"') != NULL)) {
        error_set(error, EXIT_FAILED, "<%s>%.40s</%s> is not %s", name, text, name,
                  is_number ? "a number; write it like 1.5" : "a metric's name");
        return NULL;
    }
    return is_number ? text_format("(%s)", text + (*text == '+')) : text_format("\"%s\"", text);
}

bool mathml_end(struct mathml *mathml, const char *name, const char *text, char **formula,
                struct error *error)
{
    char *spelled = NULL;
    if (opens_level(name)) {
        struct mathml_level level = mathml->levels.items[--mathml->levels.count];
        if (mathml->levels.count > 0)
            spelled = spell_application(&level, error);
        else if (level.operands.count == 1)
            *formula = level.operands.items[--level.operands.count];
        else
            error_set(error, EXIT_FAILED, "<math> must hold exactly one expression");
        text_list_free(&level.operands);
    } else if (text_equal(name, "ci") || text_equal(name, "cn")) {
        spelled = spell_leaf(name, text, error);
    }
    if (spelled)
        ARRAY_PUSH(&ARRAY_LAST(&mathml->levels)->operands, spelled);
    return !error_is_set(error);
}

void mathml_free(struct mathml *mathml)
{
    for (size_t i = 0; i < mathml->levels.count; i++)
        text_list_free(&mathml->levels.items[i].operands);
    free(mathml->levels.items);
}
