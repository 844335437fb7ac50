#include "descriptor/option.h"

#include "base/number.h"

#include <strings.h>

const struct need need_addresses = {"a trace or samples of data addresses", 0, NULL};
const struct need need_analysis_input = {"a trace, call paths or samples of data addresses", 0,
                                         NULL};

bool option_switch(void *field, const char *value, struct error *error)
{
    (void)value, (void)error;
    *(bool *)field = true;
    return true;
}

bool option_text(void *field, const char *value, struct error *error)
{
    char **text = field;
    free(*text);
    *text = text_copy(value);
    return *value || FAIL_USAGE(error, "give a value that is not empty");
}

bool option_count(void *field, const char *value, struct error *error)
{
    return text_to_u64(value, field) || FAIL_USAGE(error, "give a whole number");
}

char *spell_switch(const void *field)
{
    return text_copy(*(const bool *)field ? "1" : "0");
}

char *spell_text(const void *field)
{
    const char *text = *(char *const *)field;
    return text ? text_copy(text) : NULL;
}

char *spell_count(const void *field)
{
    uint64_t count = *(const uint64_t *)field;
    return text_copy(count == NO_VALUE ? "all" : format_integer(count).text);
}

bool option_power_of_two(uint64_t *field, const char *value, uint64_t least, uint64_t most,
                         struct error *error)
{
    if (text_to_size(value, field) && is_power_of_two(*field) && *field >= least && *field <= most)
        return true;
    return FAIL_USAGE(error, "give a power of two from %s to %s", format_size(least).text,
                      format_size(most).text);
}

bool option_choose(uint64_t *field, const char *list, const struct choices *choices,
                   struct error *error)
{
    struct text_list names = text_split(list, ", ");
    bool ok = names.count > 0;
    for (size_t n = 0; ok && n < names.count; n++) {
        size_t found = 0;
        while (found < choices->count &&
               strcasecmp(choices->items[found].name, names.items[n]) != 0)
            found++;
        ok = found < choices->count;
        *field |= ok ? choices->items[found].bits : 0;
    }
    text_list_free(&names);
    if (ok)
        return true;
    char *known = NULL;
    for (size_t i = 0; i < choices->count; i++)
        text_append(&known, "%s%s", i ? ", " : "", choices->items[i].name);
    error_set(error, EXIT_USAGE, "choose from %s", known);
    free(known);
    return false;
}
