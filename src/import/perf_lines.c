#include "import/perf_lines.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

static char *skip_blanks(char *text)
{
    return text + strspn(text, " \t");
}

static char *word_before(const char *start, char *end)
{
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    while (end > start && !isblank((unsigned char)end[-1]))
        end--;
    return end;
}

static bool is_time(const char *word)
{
    size_t whole = strspn(word, DIGITS);
    return whole > 0 && word[whole] == '.' &&
           word[whole + 1 + strspn(word + whole + 1, DIGITS)] == ':';
}

bool perf_parse_line(char *text, struct perf_line *line)
{
    char *time = skip_blanks(text);
    while (*time && !is_time(time))
        time = skip_blanks(time + strcspn(time, " \t"));
    if (!*time)
        return false;

    char *ids = word_before(text, time);
    if (*ids == '[')
        ids = word_before(text, ids);
    char *end;
    line->pid = line->tid = strtoull(ids, &end, 10);
    if (*end == '/')
        line->tid = strtoull(end + 1, &end, 10);
    line->rest = skip_blanks(strchr(time, ':') + 1);
    return end > ids && isblank((unsigned char)*end);
}

/* Takes a word of bare hex digits. */
static bool take_address(char **at, uint64_t *address)
{
    char *end = *at;
    if (isxdigit((unsigned char)**at))
        *address = strtoull(*at, &end, 16);
    if (end == *at || (*end && !isblank((unsigned char)*end)))
        return false;
    *at = skip_blanks(end);
    return true;
}

/* Cuts " (MODULE)" off the end. */
static char *take_module(char *text)
{
    char *opening = NULL;
    for (char *at = text; text_ends_with(text, ")") && (at = strstr(at, " (")); at++)
        opening = text_equal(at, " (deleted))") ? opening : at;
    if (!opening)
        return NULL;
    text[strlen(text) - 1] = '\0';
    *opening = '\0';
    return opening + 2;
}

/* A data address can have a symbol too; the code's is the last. */
static char *last_symbol(char *at, struct perf_sample *sample)
{
    enum { PADDED_ADDRESS = 17 };
    uint64_t address;
    for (char *next = at; *next; next += *next != '\0') {
        char *word = skip_blanks(next);
        size_t width = (size_t)(word - next) + strcspn(word, " \t");
        if (word > next && width >= PADDED_ADDRESS && take_address(&word, &address) && *word) {
            sample->data_address = sample->code_address;
            sample->code_address = address;
            at = next = word;
        }
    }
    char *offset = strrchr(at, '+');
    if (offset && text_starts_with(offset, "+0x"))
        *offset = '\0';
    return text_trim(at);
}

bool perf_parse_frame(char *text, struct perf_sample *sample)
{
    char *at = text_trim(text);
    sample->module = take_module(at);
    sample->has_code = take_address(&at, &sample->code_address);
    if (sample->module) {
        sample->symbol = last_symbol(at - isblank((unsigned char)at[-sample->has_code]), sample);
        return sample->has_code;
    }
    if (*at) {
        sample->data_address = sample->code_address;
        /* The decoded data source and the weight stand between the two addresses. */
        at = word_before(at, at + strlen(at));
        return take_address(&at, &sample->code_address);
    }
    return sample->has_code;
}

bool perf_parse_sample(char *rest, struct perf_sample *sample)
{
    *sample = (struct perf_sample){.period = 1};
    size_t digits = strspn(rest, DIGITS);
    if (digits > 0 && isblank((unsigned char)rest[digits]))
        sample->period = strtoull(rest, &rest, 10);
    rest = skip_blanks(rest);

    size_t length = strcspn(rest, " \t");
    if (length < 2 || rest[length - 1] != ':')
        return false;
    sample->event = rest;
    rest[length - 1] = '\0';
    return !*skip_blanks(rest + length) || perf_parse_frame(rest + length, sample);
}

bool perf_parse_mapping(char *rest, uint64_t *pid, struct perf_mapping *mapping)
{
    char *range = strstr(rest, ": [");
    char *closing = range ? strstr(range, "]: ") : NULL;
    if (!closing)
        return false;
    *pid = strtoull(rest + strcspn(rest, " "), NULL, 10);
    *closing = '\0';

    char *at;
    *mapping = (struct perf_mapping){.start = strtoull(range + 3, &at, 16), .build_id = ""};
    if (*at != '(')
        return false;
    mapping->end = saturating_add(mapping->start, strtoull(at + 1, &at, 16));
    if (!text_starts_with(at, ") @ "))
        return false;
    mapping->offset = strtoull(at + 4, &at, 16);
    if (text_starts_with(at, " <")) {
        mapping->build_id = at + 2;
        at[strcspn(at, ">")] = '\0';
    }

    char *permissions = closing + 3;
    size_t length = strcspn(permissions, " ");
    mapping->is_code = memchr(permissions, 'x', length) != NULL;
    mapping->path = text_trim(permissions + length);
    return true;
}
