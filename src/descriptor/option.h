/* An option, described once for the command line, --help, the man page and config files. */
#pragma once

#include "base/text.h"

enum command_bit {
    FOR_ANALYZE = 1 << 0,
    FOR_IMPORT = 1 << 1,
    FOR_RECORD = 1 << 2,
    FOR_INFO = 1 << 3,
    FOR_STRUCT = 1 << 4,
    FOR_DIFF = 1 << 5,
    FOR_ALL = (1 << 6) - 1,
    FOR_CC = 1 << 6, /* whose options are the compiler's */
    FOR_READERS = FOR_ANALYZE | FOR_IMPORT,
};

enum option_role {
    OPTION_SETTING,   /* it shapes the result, and is an OPTION in config.xml */
    OPTION_ELEMENT,   /* likewise, but with an element of its own there */
    OPTION_OPERATION, /* it only says how this job behaves */
};

/* An input without which an option would do nothing. */
struct need {
    const char *description;
    unsigned unit_kinds; /* of which a store must have one; 0 asks for addresses instead */
    const char *table;   /* that a profile must have, or NULL */
};

extern const struct need need_addresses;
extern const struct need need_analysis_input; /* addresses, or call paths */

/* A word that an option's list may hold. */
struct choice {
    const char *name;
    uint64_t bits;
    enum { CHOICE_PLAIN, CHOICE_DEFAULT, CHOICE_ALIAS } kind;
};

struct choices {
    ARRAY_FIELDS(struct choice);
};

struct features;

/* Reads a value into the option's field. A usage error says what to write instead. */
typedef bool option_reader(void *field, const char *value, struct error *error);

/* The field's value in one spelling, which the caller frees; NULL if it has none. */
typedef char *option_speller(const void *field);

struct option_spec {
    const char *name;
    const char *argument; /* NULL for a switch */
    const char *help;
    const char *initial; /* the default, as a user would write it */
    size_t field;        /* an offset into the settings */

    /* One of these fills the field. The second lists words, whose bits go to a uint64_t. */
    option_reader *read;
    struct choices (*choices)(const struct features *features);

    /* For an option that shapes the scan: its value in the table "settings". The rows that have
     * a number come first there, in that order. */
    option_speller *spell;
    unsigned settings_row;
    bool only_chooses_rows; /* so two results that differ in it are still comparable */

    char letter; /* of the short form, or 0 */

    /* The value for config.xml, if the given one would not work from another folder. */
    char *(*pin)(const char *value);

    const struct need *need; /* beside that of its feature */
    unsigned commands;       /* 0 for the analysis alone */
    enum option_role role;
};

/* Readers and spellers of a bool, of an allocated string, and of a uint64_t. */
option_reader option_switch;
option_reader option_text;
option_reader option_count;
option_speller spell_switch;
option_speller spell_text;
option_speller spell_count;

bool option_power_of_two(uint64_t *field, const char *value, uint64_t least, uint64_t most,
                         struct error *error);

/* Adds the bits of each word in a comma-separated list. */
bool option_choose(uint64_t *field, const char *list, const struct choices *choices,
                   struct error *error);
