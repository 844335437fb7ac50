/* The driver: correlates a reduced profile with program structure. Writers render the result.
 *
 * result_open lists what must be asked of each module. The caller fills in the answers, from any
 * rank, and calls result_finish. */
#ifndef HPCMEM_DRIVER_RESULT_H
#define HPCMEM_DRIVER_RESULT_H

#include "driver/metrics.h"
#include "driver/view.h"
#include "structure/lookup.h"
#include "tables/profile.h"

struct result_module {
    char *path;     /* after the path rules */
    uint32_t scope; /* NO_INDEX if no code of it ran */
    struct module_question question;
    struct module_answer answer;
    uint32_t unknown_line; /* NO_INDEX until it is needed */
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

struct result {
    const char *title;
    struct profile *profile;
    struct path_rules *rules;
    uint32_t place_module; /* whose addresses are the keys of named places, or NO_INDEX */
    ARRAY(struct result_module) modules;
    struct pair_map data_questions; /* (extent and module, address) to index + 1 */
    struct table processes;
    struct table threads;

    struct scope_tree tree;
    uint32_t *order; /* the scopes in pre-order */
    struct metrics metrics;
    struct view view;
    struct focus focus;
    ARRAY(struct source_file) sources; /* those that were found */
    struct text_list notes;
    struct text_list findings;
};

/* `title` may be NULL. The profile needs result_free even after a failure. */
bool result_open(struct result *result, struct profile *profile, const char *title,
                 struct path_rules *rules, struct error *error);
bool result_finish(struct result *result, const struct metric_request *request,
                   struct error *error);
void result_free(struct result *result);

/* The line scope of an instruction that result_open listed. */
uint32_t result_line_of(const struct result *result, uint64_t module, uint64_t address);

/* The symbols in a range that result_open listed; empty if none is known. */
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

/* The steps of result_finish, each in its own file. */
void result_fit_places(struct result *result, struct error *error);
bool result_spread(struct result *result, const struct metric_request *request,
                   struct error *error);
void result_build_view(struct result *result, struct error *error);
void result_unfold_contexts(struct result *result, struct error *error);
void result_add_call_tables(struct result *result);
void result_find_thread_roles(struct result *result, struct error *error);
void result_note_attribution(struct result *result);
void result_find_sources(struct result *result);
void result_add_frequencies(struct result *result, const struct metric_request *request,
                            struct error *error);
void result_add_findings(struct result *result, struct error *error);
void result_add_fleet(struct result *result, struct error *error);
void result_add_sharers(struct result *result, struct error *error);
void result_find_imbalance(struct result *result, struct error *error);

#endif
