/* A result: a profile with its addresses turned into scopes. Features add to it, and writers render
 * it. */
#pragma once

#include "driver/view.h"
#include "structure/lookup.h"
#include "system/output.h"
#include "tables/profile.h"

struct result_module {
    char *path;     /* after the path rules */
    uint32_t scope; /* NO_INDEX if no code of it ran */
    struct module_question question;
    struct module_answer answer;
    uint32_t unknown_line; /* NO_INDEX until it is needed */
    uint64_t *charges;     /* the sum of its rows of "sites"; NULL if it has none */
};

struct source_file {
    const char *name; /* as the scopes have it */
    char *path;       /* where it was found */
    char *copy;       /* its place in the result folder */
};

enum thread_role { ROLE_WORKING, ROLE_WAITING, ROLE_HELPER, ROLE_IDLE, THREAD_ROLE_COUNT };

/* See focus.h. */
struct focus {
    uint8_t *categories; /* by scope: an enum category */
    uint64_t costs[CATEGORY_COUNT];
    bool covers_all;
    uint64_t *thread_costs; /* in focus; 0 for a thread that waits or helps */
    uint64_t role_counts[THREAD_ROLE_COUNT];
};

/* A sentence. A diagnosis has the other fields too, and its sentence only says where. */
struct finding {
    char *text;
    const char *kind;
    uint32_t scope;
    double share; /* of the run */
    double gained_share;
    char *cause;
    char *remedy;
    char *gain;
};

struct result {
    const char *title;
    char *extent; /* such as "2 processes, 8 threads" */
    const struct features *features;
    struct profile *profile;
    struct path_rules *rules;
    uint32_t place_module; /* whose addresses are the keys of named places, or NO_INDEX */
    ARRAY(struct result_module) modules;
    struct pair_map data_questions; /* (extent and module, address) to index + 1 */
    struct table processes;
    struct table threads;
    struct table totals;

    struct scope_tree tree;
    uint32_t *order;     /* the scopes in pre-order */
    uint32_t *positions; /* by scope: its place in that order, which is its id in experiment.csv */
    struct metrics metrics;
    struct view view;
    struct focus focus;
    ARRAY(struct source_file) sources; /* those that were found */
    struct text_list notes;
    struct text_list methods; /* notes on how the figures came about, which no summary repeats */
    ARRAY(struct finding) findings;
    bool is_diagnosed; /* a feature explains the cost, so others need not point at it */
};

void result_free(struct result *result);

/* Takes over the text. The scope is 0 for the whole program. */
void result_add_finding(struct result *result, uint32_t scope, char *text);

/* A row of the table "totals"; NO_VALUE if there is none. */
uint64_t result_total(const struct result *result, const char *name);

static inline bool result_has_trace(const struct result *result)
{
    return text_equal(result->metrics.items[0].group, TRACE_GROUP);
}

/* The tool whose metrics the phases have, which stands for their module; empty if there is none. */
const char *result_phase_group(const struct result *result);

/* For a file that quotes the sources. */
void result_limit_readers(const struct result *result, struct output *output);

/* The line scope of an instruction that driver_open listed. */
uint32_t result_line_of(const struct result *result, uint64_t module, uint64_t address);

/* The same, but quick for the rows of a sorted table. `hint` starts at 0. */
uint32_t result_next_line(const struct result *result, uint64_t module, uint64_t address,
                          size_t *hint);

/* The symbols in a range that driver_open listed; empty if none is known. */
const char *result_symbols_at(const struct result *result, uint64_t module, uint64_t address,
                              uint64_t extent);

/* The source of a scope's file, or NULL. */
const struct source_file *result_source(const struct result *result, const char *name);

/* Such as "p0.t2", for a row of the threads. */
struct short_text result_thread_name(const struct result *result, uint64_t thread);

/* Such as "thread p1.t0 of rank 1". The caller frees. */
char *result_thread_phrase(const struct result *result, uint64_t thread);

/* NO_VALUE if it is unknown. */
uint64_t result_rank(const struct result *result, uint64_t process);

/* The metric that shares of "the cost" refer to: the sort metric, if that is additive. */
const struct metric *result_cost(const struct result *result);
