#include "features/gcov/settings.h"

#include "system/path.h"

#include <string.h>

/* With all terms this small, no product of them overflows. */
enum { LARGEST_FACTOR_TERM = 1000000 };

static bool read_unroll(void *field, const char *value, struct error *error)
{
    return (text_to_u64(value, field) && *(uint64_t *)field > 0) ||
           FAIL_USAGE(error, "give the number of copies of a loop's body, such as 4");
}

static bool read_factor(void *field, const char *value, struct error *error)
{
    struct ratio *factor = field;
    return (text_to_ratio(value, factor) && factor->numerator <= LARGEST_FACTOR_TERM &&
            factor->denominator <= LARGEST_FACTOR_TERM) ||
           FAIL_USAGE(error, "give a factor of up to six digits, such as 3, 0.25 or 2/3");
}

static char *spell_factor(const void *field)
{
    const struct ratio *factor = field;
    return factor->denominator ? text_format("%ju/%ju", (uintmax_t)factor->numerator,
                                             (uintmax_t)factor->denominator)
                               : NULL;
}

static char *weighted_path(const char *value)
{
    char *given = text_copy_prefix(value, (size_t)(strrchr(value, '=') - value));
    char *path = path_absolute(given);
    free(given);
    return path;
}

static bool add_weight(void *field, const char *value, struct error *error)
{
    struct input_weights *weights = field;
    const char *equals = strrchr(value, '=');
    struct ratio factor;
    if (!equals || equals == value)
        return FAIL_USAGE(error, "write INPUT=FACTOR");
    if (!read_factor(&factor, equals + 1, error))
        return false;
    ARRAY_PUSH(weights, ((struct input_weight){weighted_path(value), factor}));
    uint64_t common = max_u64(weights->denominator, 1);
    weights->denominator =
        common * (factor.denominator / greatest_common_divisor(common, factor.denominator));
    return weights->denominator <= LARGEST_FACTOR_TERM ||
           FAIL_USAGE(error,
                      "the weights have no small common denominator; write them as decimals");
}

static char *pin_weight(const char *value)
{
    char *pinned = weighted_path(value);
    text_append(&pinned, "%s", strrchr(value, '='));
    return pinned;
}

static char *spell_weights(const void *field)
{
    const struct input_weights *weights = field;
    char *text = NULL;
    for (size_t i = 0; i < weights->count; i++) {
        char *factor = spell_factor(&weights->items[i].factor);
        text_append(&text, "%s%s=%s", i ? " " : "", weights->items[i].path, factor);
        free(factor);
    }
    return text;
}

#define FIELD(member) .field = offsetof(struct gcov_settings, member)

const struct option_spec gcov_options[] = {
    {"hot-threshold", "N", "calls that make a call site hot", "100", FIELD(hot_threshold),
     .read = option_count},
    {"unroll", "N", "estimate each loop's counts if unrolled N times", FIELD(unroll),
     .read = read_unroll},
    /* A weight names its input, which differs between two results that are compared. */
    {"weight", "INPUT=W", "also merge with the sets in INPUT counted W times", FIELD(weights),
     .read = add_weight, .spell = spell_weights, .only_chooses_rows = true, .pin = pin_weight},
    {"scale", "FACTOR", "also give the merged counts times FACTOR", FIELD(scale),
     .read = read_factor, .spell = spell_factor, .settings_row = 14},
    {"skip-stale", NULL, "leave out sets that do not fit the notes", FIELD(skips_stale),
     .read = option_switch, .commands = FOR_READERS},
    {0},
};

void gcov_settings_release(void *settings)
{
    struct input_weights *weights = &((struct gcov_settings *)settings)->weights;
    for (size_t i = 0; i < weights->count; i++)
        free(weights->items[i].path);
    free(weights->items);
}
