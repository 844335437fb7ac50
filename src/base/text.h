/* Strings: building, comparing and parsing. Every `char *` result is the caller's to free. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <ctype.h>

/* A list that owns its strings. */
struct text_list {
    ARRAY_FIELDS(char *);
};

void text_list_add(struct text_list *list, const char *text);
void text_list_free(struct text_list *list);

/* The index of the first equal string, or the count. */
size_t text_list_find(const struct text_list *list, const char *text);

/* In a list that alternates names and values: the first value of a name, or `fallback`. */
const char *text_list_value(const struct text_list *list, const char *name, const char *fallback);

/* The non-empty pieces of `text` between any of the `separators`. */
struct text_list text_split(const char *text, const char *separators);

NEVER_NULL char *text_copy(const char *text);
NEVER_NULL char *text_copy_prefix(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1) char *text_format(const char *format, ...);

/* Extends an allocated string, or starts one when `*text` is NULL. */
PRINTF_LIKE(2) void text_append(char **text, const char *format, ...);

bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* For sorting strings, or items that begin with one, by their bytes. */
int compare_texts(const void *left, const void *right);

/* Orders runs of digits by their value, so that "rank2" precedes "rank10". */
int text_compare_natural(const char *left, const char *right);

/* 64-bit hashes that are the same on every rank. */
uint64_t bytes_hash(uint64_t seed, const void *bytes, size_t size);
uint64_t text_hash(uint64_t seed, const char *text);

/* Removes white space at both ends, in place. */
char *text_trim(char *text);

/* A whole string of decimal digits. */
bool text_to_u64(const char *text, uint64_t *value);

/* A byte count with an optional binary suffix: 64, 32K, 2M, 1GiB. */
bool text_to_size(const char *text, uint64_t *value);

static inline bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static inline const char *plural_ending(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Numbers for people, returned by value so that they can stand in an argument list. */
struct short_text {
    char text[40];
};

struct short_text format_count(uint64_t value);                     /* 1,234,567 */
struct short_text format_amount(uint64_t value, unsigned decimals); /* 1,235 or 0.001235 */
struct short_text format_size(uint64_t bytes);                      /* 1.5 MiB */
struct short_text format_percent(uint64_t part, uint64_t total);    /* 12.3%; empty for 0 of 0 */

/* For programs too: plain digits, and value / 10^decimals rounded to `shown` decimals at most. */
struct short_text format_integer(uint64_t value);
struct short_text format_fixed(uint64_t value, unsigned decimals, unsigned shown);
