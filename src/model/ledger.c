#include "model/ledger.h"

#include "model/reduced.h"

#include <string.h>

struct ledger ledger_create(const struct run *run, bool keeps_threads)
{
    static const char *const trace_metrics[] = {"instructions", "loads",      "stores",
                                                "prefetches",   "bytes_read", "bytes_written"};
    struct ledger ledger = {.run = run, .keeps_threads = keeps_threads, .thread = NO_INDEX};
    if (run->has_traces) {
        for (size_t i = 0; i < COUNT_OF(trace_metrics); i++)
            ledger_add_metric(&ledger, trace_metrics[i]);
        ledger_add_formula(&ledger, "accesses", "loads + stores");
    }
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->metrics.items);
    string_pool_free(&ledger->names);
    places_free(&ledger->places);
    table_free(&ledger->own_totals);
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

size_t ledger_add_measure(struct ledger *ledger, struct measure measure)
{
    measure.name = string_pool_add(&ledger->names, measure.name);
    measure.group = string_pool_add(&ledger->names, measure.group);
    ARRAY_PUSH(&ledger->metrics, measure);
    return ledger->metrics.count - 1;
}

void ledger_add_metric(struct ledger *ledger, const char *name)
{
    ledger_add_measure(ledger, (struct measure){.name = name, .group = TRACE_GROUP});
}

size_t ledger_metric(const struct ledger *ledger, const char *name)
{
    size_t number = 0;
    while (number < ledger->metrics.count && !text_equal(ledger->metrics.items[number].name, name))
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
    for (size_t i = 0; i < ledger->metrics.count; i++) {
        char *column = column_name_encode(ledger->metrics.items[i].name);
        text_append(&declaration, " %s", column);
        free(column);
    }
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
    ledger->own_totals = ledger_metric_table(ledger, "", "", "module address");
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

uint32_t ledger_place_account(struct ledger *ledger, uint64_t place)
{
    return ledger_account(ledger, (struct location){ledger->run->place_module, place});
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

void ledger_add_own_total(struct ledger *ledger, uint32_t account, size_t metric, uint64_t amount)
{
    uint64_t *row = table_add(&ledger->own_totals, NULL);
    row[SITE_MODULE] = ledger->accounts.items[account].module;
    row[SITE_ADDRESS] = ledger->accounts.items[account].address;
    row[SITE_KEYS + metric] = amount;
}

static void publish_measures(const struct ledger *ledger, struct results *results)
{
    struct table table = table_create(
        "measures", "", "name:text group:text holder:label=all|functions|loops|phases");
    for (size_t i = 0; i < ledger->metrics.count; i++) {
        const struct measure *measure = &ledger->metrics.items[i];
        uint64_t name = results_text(results, measure->name);
        table_add(&table,
                  (uint64_t[]){name, results_text(results, measure->group), measure->holder});
    }
    results_publish_from_root(results, &table);
    results_publish_texts(results, "formulas", "name:text formula:text", &ledger->formulas);
}

static void take_own_totals(const struct ledger *ledger, struct table *sites)
{
    for (size_t metric = 0; metric < ledger->metrics.count; metric++)
        for (size_t row = 0; ledger->metrics.items[metric].has_own_totals && row < sites->rows;
             row++)
            table_row(sites, row)[SITE_KEYS + metric] = 0;
    for (size_t row = 0; row < ledger->own_totals.rows; row++)
        table_add(sites, table_row(&ledger->own_totals, row));
}

static void publish_totals(struct ledger *ledger, const struct table *sites,
                           struct results *results)
{
    size_t width = ledger->metrics.count;
    uint64_t *totals = ledger->totals = allocate(width, sizeof *totals);
    for (size_t row = 0; row < sites->rows; row++)
        for (size_t metric = 0; metric < width; metric++)
            totals[metric] += table_row(sites, row)[SITE_KEYS + metric];
    team_combine(results->team, totals, width, TEAM_SUM);
    for (size_t metric = 0; metric < width; metric++)
        results_total(results, ledger->metrics.items[metric].name, totals[metric]);
}

static void publish_threads(struct ledger *ledger, struct results *results)
{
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
    publish_measures(ledger, results);
    publish_threads(ledger, results);

    if (ledger->keeps_threads) {
        table_reduce(results->team, thread_sites, THREAD_SITE_KEYS, THREAD_SITE_KEYS);
        for (size_t row = 0; row < thread_sites->rows; row++)
            table_add(&sites, table_row(thread_sites, row) + THREAD_SITE_MODULE);
        results_publish(results, thread_sites, order_by_keys(THREAD_SITE_KEYS), NO_VALUE);
    }
    take_own_totals(ledger, &sites);
    table_reduce(results->team, &sites, SITE_KEYS, SITE_KEYS);
    publish_totals(ledger, &sites, results);
    results_publish(results, &sites, order_by_keys(SITE_KEYS), NO_VALUE);
    if (ledger->run->units.count > 0)
        places_publish(&ledger->places, ledger->run->place_module, results);
}
