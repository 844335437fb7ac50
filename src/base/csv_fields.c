#include "base/csv_fields.h"

#include "base/text.h"

#include <string.h>

/* Undoes the quotes of the field at `*at`, and leaves `*at` behind them. False if they stay open.
 */
static bool unquote(char **at)
{
    char *out = *at;
    char *in = out + 1;
    for (; *in && (*in != '"' || in[1] == '"'); in += *in == '"' ? 2 : 1)
        *out++ = *in;
    bool is_closed = *in == '"';
    *out = '\0';
    *at = in + is_closed;
    return is_closed;
}

bool csv_split(char *text, char separator, struct csv_fields *fields)
{
    fields->count = 0;
    if (separator == ' ')
        text = text_trim(text);
    for (char *at = text;;) {
        at += strspn(at, " ");
        char *field = at;
        bool is_quoted = *at == '"';
        if (is_quoted && !unquote(&at))
            return false;
        char *end = strchrnul(at, separator);
        if (is_quoted && at + strspn(at, " ") < end)
            return false;
        bool is_last = *end == '\0';
        *end = '\0';
        ARRAY_PUSH(fields, text_trim(field));
        if (is_last)
            return true;
        at = end + 1;
    }
}

bool csv_has_open_quote(const char *line, bool was_open)
{
    for (; (line = strchr(line, '"')); line++)
        was_open = !was_open;
    return was_open;
}
