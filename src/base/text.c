#include "base/text.h"

#include "base/digits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

void text_list_add(struct text_list *list, const char *text)
{
    ARRAY_PUSH(list, text_copy(text));
}

void text_list_free(struct text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct text_list){0};
}

size_t text_list_find(const struct text_list *list, const char *text)
{
    size_t index = 0;
    while (index < list->count && !text_equal(list->items[index], text))
        index++;
    return index;
}

const char *text_list_value(const struct text_list *list, const char *name, const char *fallback)
{
    for (size_t i = 0; i + 1 < list->count; i += 2)
        if (text_equal(list->items[i], name))
            return list->items[i + 1];
    return fallback;
}

struct text_list text_split(const char *text, const char *separators)
{
    struct text_list pieces = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        ARRAY_PUSH(&pieces, text_copy_prefix(text, length));
        text += length;
    }
    return pieces;
}

char *text_copy(const char *text)
{
    return require_memory(strdup(text));
}

char *text_copy_prefix(const char *text, size_t length)
{
    return require_memory(strndup(text, length));
}

static char *format_arguments(const char *format, va_list arguments)
{
    char *text = NULL;
    return require_memory(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_arguments(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *tail = format_arguments(format, arguments);
    va_end(arguments);

    char *joined = text_format("%s%s", *text ? *text : "", tail);
    free(tail);
    free(*text);
    *text = joined;
}

bool text_equal(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

int text_compare_natural(const char *left, const char *right)
{
    return strverscmp(left, right);
}

uint64_t bytes_hash(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = hash_pair(seed, size);
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, min_u64(sizeof word, size - at));
        hash = hash_pair(hash, word);
    }
    return hash;
}

uint64_t text_hash(uint64_t seed, const char *text)
{
    return bytes_hash(seed, text, strlen(text));
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* Returns what follows the digits, or NULL. */
static const char *parse_digits(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

bool text_to_u64(const char *text, uint64_t *value)
{
    const char *rest = parse_digits(text, value);
    return rest && !*rest;
}

bool text_to_size(const char *text, uint64_t *value)
{
    static const char units[] = "KMGT";
    const char *rest = parse_digits(text, value);
    if (!rest)
        return false;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        unsigned shift = 10 * (unsigned)(unit - units + 1);
        if (*value > UINT64_MAX >> shift)
            return false;
        *value <<= shift;
        rest++;
    }
    return !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
}

struct short_text format_count(uint64_t value)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, value);
    struct short_text result = {{0}};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct short_text format_amount(uint64_t value, unsigned decimals)
{
    enum { SHOWN_DIGITS = 4 };
    uint64_t unit = POWERS_OF_TEN[decimals];
    unsigned shown = decimals;
    while (shown > 0 && value / POWERS_OF_TEN[decimals - shown] >= POWERS_OF_TEN[SHOWN_DIGITS])
        shown--;
    return shown > 0 ? format_fixed(value, decimals, shown)
                     : format_count(value / unit + (2 * (value % unit) >= unit));
}

struct short_text format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && bytes >> (10 * (unit + 1)))
        unit++;
    uint64_t scale = UINT64_C(1) << (10 * unit);
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", bytes % scale ? 1 : 0,
             (double)bytes / (double)scale, units[unit]);
    return result;
}

struct short_text format_percent(uint64_t part, uint64_t total)
{
    struct short_text result = {""};
    if (total > 0)
        snprintf(result.text, sizeof result.text, "%.1f%%", 100 * (double)part / (double)total);
    return result;
}

struct short_text format_integer(uint64_t value)
{
    struct short_text result;
    *put_integer(result.text, value) = '\0';
    return result;
}

struct short_text format_fixed(uint64_t value, unsigned decimals, unsigned shown)
{
    for (; decimals > shown; decimals--)
        value = value / 10 + (decimals == shown + 1 && value % 10 >= 5);
    struct short_text result;
    *put_fixed(result.text, value, decimals) = '\0';
    return result;
}
