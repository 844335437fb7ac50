/* One rank's additive metrics, by instruction and by thread.
 *
 * An account is an instruction's location, optionally narrowed to its calling context and to the
 * data object that it touched. Accounts are dense, so charging one is a few additions.
 *
 * Instructions come in rows, so accounts are found by group: those that differ only in the lowest
 * bits of their addresses share one slot of the hash table, and are chained in order. */
#pragma once

#include "ledger/context_tree.h"
#include "ledger/places.h"
#include "tables/metric_spec.h"

/* The metrics of a run that has traces. Analyses add theirs after these. */
enum trace_metric {
    METRIC_INSTRUCTIONS,
    METRIC_LOADS,
    METRIC_STORES,
    METRIC_PREFETCHES,
    METRIC_BYTES_READ,
    METRIC_BYTES_WRITTEN,
};

/* Those, their sum "accesses", and last that of sampled data addresses. */
extern const struct metric_spec ledger_metrics[];

struct account {
    uint64_t address;
    uint32_t module;
    uint32_t object;  /* NO_INDEX for none */
    uint32_t context; /* 0 for the root, and for none */
    uint32_t row;     /* of values, plus 1; 0 unless it was charged since the last flush */
    uint32_t next;    /* the next higher account of its group, plus 1; or 0 */
};

struct ledger {
    const struct catalog *catalog;
    bool keeps_threads; /* so each thread's values per instruction are published too */
    bool charges_objects;
    bool charges_contexts;
    struct metric_specs metrics;
    struct string_pool names;
    size_t first_cost_metric;  /* those from here on have the names that their inputs give */
    size_t sample_metric;      /* if the run has samples of data addresses */
    struct text_list formulas; /* name, formula, name, formula, ... */
    uint32_t *slots;           /* a hash table of each group's lowest account, plus 1 */
    size_t slot_count;
    size_t groups;
    uint32_t latest; /* the account that was last asked for, plus 1 */
    struct context_tree contexts;
    ARRAY(struct account) accounts;
    size_t context_accounts;  /* how many of them have a context */
    struct u32_array charged; /* the account of each row */
    struct u64_array values;  /* by row and metric */
    uint32_t thread;
    uint64_t *thread_totals; /* of the current thread */
    struct table threads;
    struct row_sums thread_charges;
    struct row_sums charges; /* these two unless threads are kept */
    struct row_sums module_charges;
    uint64_t
        *module_totals; /* of the current thread, by module and metric; see ledger_charge_cost */
    struct table own_totals; /* rows of "sites" */
    struct places places;
    /* These are complete after ledger_publish. */
    struct row_sums context_charges; /* this rank's */
    struct row_sums object_charges;  /* this rank's: an object's number, then a row of "sites" */
    uint64_t *totals;                /* of all ranks, by metric */
};

struct ledger ledger_create(const struct catalog *catalog);
void ledger_free(struct ledger *ledger);

/* All metrics must be added before ledger_open. They are numbered in order. */
void ledger_declare(struct ledger *ledger, struct metric_spec spec);

/* Declares the metric of sampled data addresses, if the catalog has any. */
void ledger_declare_samples(struct ledger *ledger);

/* The metric's number, or the count of metrics if there is none. */
size_t ledger_metric(const struct ledger *ledger, const char *name);

void ledger_open(struct ledger *ledger);

/* An empty table with the spec's columns, and then a column per metric. */
struct table ledger_metric_table(const struct ledger *ledger, const struct table_spec *spec);

uint32_t ledger_account(struct ledger *ledger, struct location location);
/* `place` is a key among the ledger's places. */
uint32_t ledger_place_account(struct ledger *ledger, uint64_t place);
uint32_t ledger_object_account(struct ledger *ledger, uint32_t account, uint32_t object);

uint32_t ledger_account_in_context(struct ledger *ledger, struct location location,
                                   uint32_t context);

static inline struct location ledger_location(const struct ledger *ledger, uint32_t account)
{
    return (struct location){ledger->accounts.items[account].module,
                             ledger->accounts.items[account].address};
}

/* Later charges belong to this thread. A thread can be selected any number of times. */
void ledger_select_thread(struct ledger *ledger, uint32_t thread);

void ledger_note_charged(struct ledger *ledger, uint32_t account);

static inline void ledger_charge(struct ledger *ledger, uint32_t account, size_t metric,
                                 uint64_t amount)
{
    if (UNLIKELY(ledger->accounts.items[account].row == 0))
        ledger_note_charged(ledger, account);
    size_t row = ledger->accounts.items[account].row - 1;
    ledger->values.items[row * ledger->metrics.count + metric] += amount;
    ledger->thread_totals[metric] += amount;
}

/* ledger_charge for units, whose threads can be too many to flush the accounts after each. */
static inline void ledger_charge_cost(struct ledger *ledger, uint32_t account, size_t metric,
                                      uint64_t amount)
{
    ledger_charge(ledger, account, metric, amount);
    if (ledger->module_totals)
        ledger->module_totals[ledger->accounts.items[account].module * ledger->metrics.count +
                              metric] += amount;
}

/* ledger_charge for a metric that has its own totals, which is quicker unless threads are kept. */
static inline void ledger_charge_thread(struct ledger *ledger, uint32_t account, size_t metric,
                                        uint64_t amount)
{
    if (ledger->keeps_threads)
        ledger_charge(ledger, account, metric, amount);
    else
        ledger->thread_totals[metric] += amount;
}

/* For a metric that has its own totals: adds to the value of all threads together. */
void ledger_add_own_total(struct ledger *ledger, uint32_t account, size_t metric, uint64_t amount);

/* Collective. Publishes the totals and the tables "measures", "formulas", "threads", "sites",
 * "thread_sites" or "module_sites", and "places". The accounts are gone afterwards. */
void ledger_publish(struct ledger *ledger, struct publisher *publisher);
