/* The one table of options, from which parsing, --help and config files all work. */
#ifndef HPCMEM_CLI_OPTIONS_H
#define HPCMEM_CLI_OPTIONS_H

#include "commands/request.h"

enum command_bit {
    FOR_ANALYZE = 1 << 0,
    FOR_IMPORT = 1 << 1,
    FOR_RECORD = 1 << 2,
    FOR_INFO = 1 << 3,
    FOR_STRUCT = 1 << 4,
    FOR_DIFF = 1 << 5,
    FOR_ALL = (1 << 6) - 1,
    FOR_CC = 1 << 6, /* whose options are the compiler's */
    /* Beside these, an option says what it acts on. */
    ON_ADDRESSES = 1 << (8 + NEED_ADDRESSES),
    ON_GCOV = 1 << (8 + NEED_GCOV),
    ON_GC_LOG = 1 << (8 + NEED_GC_LOG),
};

enum option_role {
    ROLE_OPERATION, /* how this run behaves; it does not shape the result */
    ROLE_ELEMENT,   /* has an element of its own in config.xml, or records itself */
    ROLE_SETTING,   /* an OPTION in config.xml */
};

struct option_spec {
    const char *name;
    char letter;          /* 0 if none */
    const char *argument; /* NULL if none */
    unsigned commands;
    enum option_role role;
    const char *help;
    /* NULL for a switch, and for the options that the command line itself acts on. */
    bool (*apply)(struct job *job, const char *value, struct error *error);
    size_t switch_offset; /* of a bool in the job; 0 if none */
};

extern const struct option_spec option_specs[];
extern const size_t option_count;

/* NULL if there is none. */
const struct option_spec *option_named(const char *name);

/* `value` is NULL for a switch. */
bool option_apply(const struct option_spec *option, struct job *job, const char *value,
                  struct error *error);

#endif
