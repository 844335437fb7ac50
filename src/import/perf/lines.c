#include "import/perf/lines.h"

#include "base/text.h"

#include <string.h>

static const char DIGITS[] = "0123456789";
static const char HEX_DIGITS[] = "0123456789abcdef";

/* The columns that perf gives a number, with the blank before it. */
enum { PADDED_PERIOD = 11, PADDED_ADDRESS = 17 };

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

static bool is_made_of(const char *word, const char *characters)
{
    size_t length = strcspn(word, " \t");
    return length > 0 && strspn(word, characters) == length;
}

/* Of a word and the blanks before it. */
static size_t padded_width(const char *start, const char *word)
{
    size_t width = strcspn(word, " \t");
    for (; word > start && isblank((unsigned char)word[-1]); word--)
        width++;
    return width;
}

/* Reads "[PID/]TID [CPU] [MODE]", which ends before `end`. */
static bool read_ids(const char *text, char *end, struct perf_line *line)
{
    char *ids = word_before(text, end);
    if (is_made_of(ids, "KUHGgMESp"))
        ids = word_before(text, ids);
    if (*ids == '[')
        ids = word_before(text, ids);
    char *after;
    line->pid = line->tid = strtoull(ids, &after, 10);
    if (*after == '/')
        line->tid = strtoull(after + 1, &after, 10);
    return ids < end && after > ids && isblank((unsigned char)*after);
}

/* With no time between them, only its padding tells a period from a thread's id. */
static bool read_untimed(char *text, char *event, struct perf_line *line)
{
    char *code = skip_blanks(event + strcspn(event, " \t"));
    bool is_code = is_made_of(code, HEX_DIGITS) && (padded_width(text, code) >= PADDED_ADDRESS ||
                                                    strstr(code, " (/") || strstr(code, " (["));
    if (*code && !is_code)
        return false;

    char *number = word_before(text, event);
    bool may_be_period = is_made_of(number, DIGITS) && read_ids(text, number, line);
    line->rest = may_be_period ? number : event;
    if (may_be_period)
        return padded_width(text, number) >= PADDED_PERIOD;
    return read_ids(text, event, line);
}

bool perf_parse_line(char *text, struct perf_line *line)
{
    for (char *word = skip_blanks(text); *word;) {
        char *end = word + strcspn(word, " \t");
        line->has_time = is_time(word);
        line->rest = line->has_time ? skip_blanks(strchr(word, ':') + 1) : word;
        if (line->has_time || text_starts_with(word, "PERF_RECORD_"))
            return read_ids(text, word, line);
        if (end[-1] == ':' && read_untimed(text, word, line))
            return true;
        word = skip_blanks(end);
    }
    return false;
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

/* Cuts off the fields that follow the code's place and have a label. */
static void drop_labelled_fields(char *text)
{
    static const char *const labels[] = {" ABI:", " ilen:", " insn:", " IPC:"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        char *label = strstr(text, labels[i]);
        if (label)
            *label = '\0';
    }
}

/* Cuts " (MODULE)" off, with any further fields. */
static char *take_module(char *text)
{
    bool is_last = text_ends_with(text, ")");
    char *opening = NULL;
    for (char *at = text; (at = strstr(at, " (")); at++)
        if (is_last ? !text_equal(at, " (deleted))") : at[2] == '/' || at[2] == '[')
            opening = at;
    if (!opening)
        return NULL;
    char *closing = is_last ? strrchr(opening, ')') : strstr(opening, ") ");
    if (!closing)
        return NULL;
    *opening = *closing = '\0';
    return opening + 2;
}

static char *without_offset(char *symbol)
{
    char *offset = strrchr(symbol, '+');
    if (offset && text_starts_with(offset, "+0x"))
        *offset = '\0';
    return text_trim(symbol);
}

/* A data address, its symbol, the data source and the weight can all precede the code's address. */
static char *find_code(char *text)
{
    char *code = skip_blanks(text);
    for (char *word = code; *word; word = skip_blanks(word + strcspn(word, " \t")))
        if (is_made_of(word, HEX_DIGITS) && padded_width(text, word) >= PADDED_ADDRESS)
            code = word;
    return code;
}

static bool parse_addresses(char *text, struct perf_sample *sample)
{
    drop_labelled_fields(text);
    char *first = text_trim(text);
    sample->module = take_module(first);
    char *code = find_code(text);
    bool is_squeezed = padded_width(text, code) < PADDED_ADDRESS - 1;
    if (!sample->module && is_squeezed)
        code = word_before(first, first + strlen(first));

    /* The word before "|" is the data source. */
    if (code > first && (!take_address(&first, &sample->data_address) || *first == '|'))
        sample->data_address = 0;
    sample->has_code = take_address(&code, &sample->code_address);
    bool has_symbol = sample->module || strstr(code, "+0x");
    if (has_symbol)
        sample->symbol = without_offset(code);
    return sample->has_code && (has_symbol || !*code);
}

bool perf_parse_frame(char *text, struct perf_frame *frame)
{
    drop_labelled_fields(text);
    char *at = text_trim(text);
    frame->module = take_module(at);
    if (frame->module && text_equal(frame->module, "inlined"))
        frame->module = NULL;
    if (!take_address(&at, &frame->address))
        return false;
    frame->symbol = without_offset(at);
    return true;
}

bool perf_is_annotation(const char *text)
{
    const char *word = text + strspn(text, " \t");
    if (*word == '|' || text_starts_with(word, "insn:") || text_starts_with(word, "ilen:") ||
        text_starts_with(word, "ABI:"))
        return true;

    /* "FILE:LINE", or "MODULE[ADDRESS]" where there are no lines. */
    for (const char *at = word; (at = strpbrk(at, ":[")); at++) {
        size_t length = strspn(at + 1, *at == ':' ? "0123456789?" : HEX_DIGITS);
        const char *end = at + 1 + length;
        bool is_joined = length > 0 && (at == word || !isblank((unsigned char)at[-1]));
        bool is_last = !*end || (*end == ' ' && !isdigit((unsigned char)end[strspn(end, " ")]));
        if (is_joined && (*at == '[' ? *end == ']' : is_last))
            return true;
    }
    return false;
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
    return !*skip_blanks(rest + length) || parse_addresses(rest + length, sample);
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
