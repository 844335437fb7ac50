#include "cli/option_values.h"

#include "base/number_list.h"
#include "scan/analysis.h"

#include <math.h>
#include <string.h>
#include <strings.h>

bool read_numbers(void *field, const char *value, struct error *error)
{
    return number_list_is_valid(value)
               ? option_text(field, value, error)
               : FAIL_USAGE(error, "give numbers and ranges, such as 0,4-7");
}

bool read_line_size(void *field, const char *value, struct error *error)
{
    return option_power_of_two(field, value, 1, UINT64_C(1) << 30, error);
}

bool read_top(void *field, const char *value, struct error *error)
{
    *(uint64_t *)field = NO_VALUE;
    return strcasecmp(value, "all") == 0 || text_to_u64(value, field) ||
           FAIL_USAGE(error, "give a number of rows, or \"all\"");
}

static bool read_at_least(uint64_t least, uint64_t *amount, const char *value, struct error *error)
{
    return (text_to_size(value, amount) && *amount >= least && *amount <= INT64_MAX / 2) ||
           FAIL_USAGE(error, "give a number such as 5000, 200M or 1G");
}

bool read_skip(void *field, const char *value, struct error *error)
{
    return read_at_least(0, field, value, error);
}

bool read_amount(void *field, const char *value, struct error *error)
{
    return read_at_least(1, field, value, error);
}

/* With or without its sign. */
static bool text_to_percent(const char *text, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    return end != text && (!*end || text_equal(end, "%")) && isfinite(*percent);
}

bool read_overhead(void *field, const char *value, struct error *error)
{
    double *percent = field;
    return (text_to_percent(value, percent) && *percent >= 1 && *percent <= 1000) ||
           FAIL_USAGE(error, "give a percentage from 1 to 1000");
}

bool read_burst(void *field, const char *value, struct error *error)
{
    uint64_t *milliseconds = field;
    return (text_to_u64(value, milliseconds) && *milliseconds >= 1 && *milliseconds <= 2000) ||
           FAIL_USAGE(error, "give milliseconds from 1 to 2000");
}

bool read_memory(void *field, const char *value, struct error *error)
{
    uint64_t *bytes = field;
    *bytes = NO_VALUE;
    return strcasecmp(value, "none") == 0 || (text_to_size(value, bytes) && *bytes > 0) ||
           FAIL_USAGE(error, "give a size such as 1500M or 2G, or \"none\"");
}

bool add_category(void *field, const char *value, struct error *error)
{
    return category_rules_add(field, value, error);
}

bool add_growth_limit(void *field, const char *value, struct error *error)
{
    const char *equals = strrchr(value, '=');
    double percent;
    if (!equals || !text_to_percent(equals + 1, &percent))
        return FAIL_USAGE(error, "write METRIC=PERCENT, such as d1_misses=2.5");
    char *metric = text_copy_prefix(value, (size_t)(equals - value));
    ARRAY_PUSH((struct growth_limits *)field, ((struct growth_limit){metric, percent}));
    return true;
}

bool add_text(void *field, const char *value, struct error *error)
{
    (void)error;
    text_list_add(field, value);
    return true;
}

bool add_search_folder(void *field, const char *value, struct error *error)
{
    return path_rules_search(field, value, NULL, error);
}

/* OLD=NEW, where "\=" is a literal equals sign. */
bool add_replacement(void *field, const char *value, struct error *error)
{
    char *sides = text_copy(value);
    char *out = sides;
    const char *new_prefix = NULL;
    size_t separators = 0;
    for (const char *in = value; *in; in++) {
        bool is_escape = in[0] == '\\' && in[1] == '=';
        in += is_escape;
        *out++ = *in;
        if (*in == '=' && !is_escape) {
            separators++;
            out[-1] = '\0';
            new_prefix = out;
        }
    }
    *out = '\0';
    if (separators == 1)
        path_rules_replace(field, sides, new_prefix);
    free(sides);
    return separators == 1 || FAIL_USAGE(error, "write OLD=NEW, with \\= for a literal =");
}

bool add_derivation(void *field, const char *value, struct error *error)
{
    char *name = text_copy(value);
    char *formula = strchr(name, '=');
    if (formula)
        *formula++ = '\0';
    bool ok = formula ? metric_request_derive(field,
                                              (struct derivation){text_trim(name), formula, true,
                                                                  .has_percent = true},
                                              error)
                      : FAIL_USAGE(error, "write NAME=FORMULA");
    free(name);
    return ok;
}

struct choices list_analyses(const struct features *features)
{
    struct choices choices = {0};
    for (size_t i = 0; i < features->count; i++) {
        const struct feature *feature = features->items[i].type;
        if (feature->analysis)
            ARRAY_PUSH(&choices, ((struct choice){feature->name, UINT64_C(1) << i,
                                                  feature->analysis->is_default ? CHOICE_DEFAULT
                                                                                : CHOICE_PLAIN}));
    }
    ARRAY_PUSH(&choices, ((struct choice){"all", ALL_ANALYSES, CHOICE_PLAIN}));
    return choices;
}

struct choices list_formats(const struct features *features)
{
    struct choices choices = {0};
    struct offered_formats formats = offered_formats(features);
    for (size_t i = 0; i < formats.count; i++) {
        const struct report_format *format = formats.items[i].type;
        ARRAY_PUSH(&choices, ((struct choice){format->name, UINT64_C(1) << i,
                                              format->is_default ? CHOICE_DEFAULT : CHOICE_PLAIN}));
    }
    free(formats.items);
    return choices;
}

struct choices list_modes(const struct features *features)
{
    (void)features;
    struct choices choices = {0};
    ARRAY_PUSH(&choices, ((struct choice){"sum", MODE_SUM, CHOICE_DEFAULT}));
    ARRAY_PUSH(&choices, ((struct choice){"stats", MODE_STATS, CHOICE_PLAIN}));
    ARRAY_PUSH(&choices, ((struct choice){"thread", MODE_THREAD, CHOICE_PLAIN}));
    return choices;
}
