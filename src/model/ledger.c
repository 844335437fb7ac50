#include "model/ledger.h"

#include "model/reduced.h"

#include <string.h>

struct ledger ledger_create(const struct run *run, bool keeps_threads)
{
    return (struct ledger){
        .run = run,
        .keeps_threads = keeps_threads,
        .metrics = text_split("instructions loads stores prefetches bytes_read bytes_written", " "),
        .formulas = text_split("accesses=loads + stores", "="),
        .thread = NO_INDEX,
    };
}

void ledger_free(struct ledger *ledger)
{
    text_list_free(&ledger->metrics);
    text_list_free(&ledger->formulas);
    pair_map_free(&ledger->numbers);
    free(ledger->accounts.items);
    free(ledger->values.items);
    free(ledger->charged.items);
    table_free(&ledger->threads);
    table_free(&ledger->thread_sites);
    table_free(&ledger->object_sites);
    free(ledger->totals);
}

void ledger_add_metric(struct ledger *ledger, const char *name)
{
    text_list_add(&ledger->metrics, name);
}

size_t ledger_metric(const struct ledger *ledger, const char *name)
{
    size_t number = 0;
    while (!text_equal(ledger->metrics.items[number], name))
        number++;
    return number;
}

void ledger_add_formula(struct ledger *ledger, const char *name, const char *formula)
{
    text_list_add(&ledger->formulas, name);
    text_list_add(&ledger->formulas, formula);
}

struct table ledger_metric_table(const struct ledger *ledger, const char *name, const char *title,
                                 const char *keys)
{
    char *declaration = text_copy(keys);
    for (size_t i = 0; i < ledger->metrics.count; i++)
        text_append(&declaration, " %s", ledger->metrics.items[i]);
    struct table table = table_create(name, title, declaration);
    free(declaration);
    return table;
}

void ledger_open(struct ledger *ledger)
{
    ledger->threads = ledger_metric_table(ledger, "threads", "Threads", "process:id thread:id");
    ledger->thread_sites =
        ledger_metric_table(ledger, "thread_sites", "", "thread:id module:module address:hex");
    ledger->object_sites = ledger_metric_table(ledger, "", "", "object module address");
}

void ledger_expect(struct ledger *ledger, size_t accounts)
{
    size_t count = max_u64(ledger->accounts.count, accounts);
    pair_map_reserve(&ledger->numbers, count);
    ARRAY_RESERVE(&ledger->accounts, count);
    ARRAY_RESERVE(&ledger->values, count * ledger->metrics.count);
}

static uint32_t open_account(struct ledger *ledger, struct account account)
{
    uint32_t number = pair_map_number(
        &ledger->numbers, (uint64_t)account.object << 32 | account.module, account.address);
    if (number == ledger->accounts.count) {
        size_t width = ledger->metrics.count;
        ARRAY_PUSH(&ledger->accounts, account);
        ARRAY_RESERVE(&ledger->values, ledger->accounts.count * width);
        memset(ledger->values.items + number * width, 0, width * sizeof(uint64_t));
    }
    return number;
}

uint32_t ledger_account(struct ledger *ledger, struct location location)
{
    return open_account(ledger,
                        (struct account){location.address, location.module, NO_INDEX, false});
}

uint32_t ledger_object_account(struct ledger *ledger, uint32_t account, uint32_t object)
{
    const struct account *plain = &ledger->accounts.items[account];
    return open_account(ledger, (struct account){plain->address, plain->module, object, false});
}

void ledger_note_charged(struct ledger *ledger, uint32_t account)
{
    ledger->accounts.items[account].charged = true;
    ARRAY_PUSH(&ledger->charged, account);
}

/* Moves the charged accounts' values into rows that end with a module, an address and them. */
static void flush_accounts(struct ledger *ledger, struct table *table)
{
    size_t width = ledger->metrics.count;
    ARRAY_RESERVE(&table->cells, (table->rows + ledger->charged.count) * table->width);
    for (size_t i = 0; i < ledger->charged.count; i++) {
        struct account *account = &ledger->accounts.items[ledger->charged.items[i]];
        uint64_t *values = ledger->values.items + ledger->charged.items[i] * width;
        uint64_t *row = table_add(table, NULL);
        uint64_t *site = row + table->width - width - SITE_KEYS;
        if (site > row)
            row[THREAD_SITE_THREAD] = ledger->thread;
        site[SITE_MODULE] = account->module;
        site[SITE_ADDRESS] = account->address;
        memcpy(site + SITE_KEYS, values, width * sizeof *values);
        if (account->object != NO_INDEX) {
            uint64_t *of_object = table_add(&ledger->object_sites, NULL);
            of_object[0] = account->object;
            memcpy(of_object + 1, site, (SITE_KEYS + width) * sizeof *site);
        }
        memset(values, 0, width * sizeof *values);
        account->charged = false;
    }
    ledger->charged.count = 0;
}

static uint64_t *add_thread_row(struct ledger *ledger, uint32_t thread)
{
    uint32_t process = ledger->run->threads.items[thread].process;
    uint64_t *row = table_add(&ledger->threads, NULL);
    row[THREAD_PROCESS] = process;
    row[THREAD_NUMBER] = thread - ledger->run->processes.items[process].first_thread;
    return row;
}

void ledger_select_thread(struct ledger *ledger, uint32_t thread)
{
    if (thread == ledger->thread)
        return;
    if (ledger->keeps_threads)
        flush_accounts(ledger, &ledger->thread_sites);
    ledger->thread = thread;
    ledger->thread_totals = add_thread_row(ledger, thread) + THREAD_KEYS;
}

static void publish_threads(struct ledger *ledger, struct results *results)
{
    size_t width = ledger->metrics.count;
    uint64_t *totals = ledger->totals = allocate(width, sizeof *totals);
    for (size_t row = 0; row < ledger->threads.rows; row++)
        for (size_t metric = 0; metric < width; metric++)
            totals[metric] += table_row(&ledger->threads, row)[THREAD_KEYS + metric];
    team_combine(results->team, totals, width, TEAM_SUM);
    for (size_t metric = 0; metric < width; metric++)
        results_total(results, ledger->metrics.items[metric], totals[metric]);

    /* A thread that made no reference has no chunk, but still gets its row. */
    for (uint32_t thread = results->team->rank; thread < ledger->run->threads.count;
         thread += results->team->size)
        add_thread_row(ledger, thread);
    table_reduce(results->team, &ledger->threads, THREAD_KEYS, THREAD_KEYS);
    results_publish(results, &ledger->threads, order_by_keys(THREAD_KEYS), NO_VALUE);
}

void ledger_publish(struct ledger *ledger, struct results *results)
{
    struct table sites = ledger_metric_table(ledger, "sites", "", "module:module address:code");
    struct table *thread_sites = &ledger->thread_sites;
    flush_accounts(ledger, ledger->keeps_threads ? thread_sites : &sites);
    results_publish_texts(results, "formulas", "name:text formula:text", &ledger->formulas);
    publish_threads(ledger, results);

    if (ledger->keeps_threads) {
        table_reduce(results->team, thread_sites, THREAD_SITE_KEYS, THREAD_SITE_KEYS);
        for (size_t row = 0; row < thread_sites->rows; row++)
            table_add(&sites, table_row(thread_sites, row) + THREAD_SITE_MODULE);
        results_publish(results, thread_sites, order_by_keys(THREAD_SITE_KEYS), NO_VALUE);
    }
    table_reduce(results->team, &sites, SITE_KEYS, SITE_KEYS);
    results_publish(results, &sites, order_by_keys(SITE_KEYS), NO_VALUE);
}
