#include "ledger/ledger.h"

#include "system/budget.h"

#include <string.h>

enum { ACCESSES = METRIC_BYTES_WRITTEN + 1, SAMPLES };
enum { GROUP_BITS = 6 };

const struct metric_spec ledger_metrics[] = {
    [METRIC_INSTRUCTIONS] = {.name = "instructions"},
    [METRIC_LOADS] = {.name = "loads"},
    [METRIC_STORES] = {.name = "stores"},
    [METRIC_PREFETCHES] = {.name = "prefetches"},
    [METRIC_BYTES_READ] = {.name = "bytes_read"},
    [METRIC_BYTES_WRITTEN] = {.name = "bytes_written"},
    [ACCESSES] = {"accesses", "loads + stores", .role = ROLE_COST},
    [SAMPLES] = {"data_samples", .group = "samples", .role = ROLE_AUXILIARY},
    {0},
};

struct ledger ledger_create(const struct catalog *catalog)
{
    struct ledger ledger = {.catalog = catalog, .thread = NO_INDEX};
    for (size_t i = 0; catalog->has_traces && i < SAMPLES; i++)
        ledger_declare(&ledger, ledger_metrics[i]);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->metrics.items);
    string_pool_free(&ledger->names);
    places_free(&ledger->places);
    table_free(&ledger->own_totals);
    text_list_free(&ledger->formulas);
    free(ledger->slots);
    context_tree_free(&ledger->contexts);
    table_free(&ledger->charges.table);
    table_free(&ledger->module_charges.table);
    table_free(&ledger->context_charges.table);
    free(ledger->accounts.items);
    free(ledger->values.items);
    free(ledger->charged.items);
    table_free(&ledger->threads);
    table_free(&ledger->thread_charges.table);
    table_free(&ledger->object_charges.table);
    free(ledger->module_totals);
    free(ledger->totals);
}

void ledger_declare(struct ledger *ledger, struct metric_spec spec)
{
    if (spec.formula) {
        text_list_add(&ledger->formulas, spec.name);
        text_list_add(&ledger->formulas, spec.formula);
        return;
    }
    spec.name = string_pool_add(&ledger->names, spec.name);
    spec.group = string_pool_add(&ledger->names, spec.group ? spec.group : TRACE_GROUP);
    ARRAY_PUSH(&ledger->metrics, spec);
}

void ledger_declare_samples(struct ledger *ledger)
{
    ledger->sample_metric = ledger->metrics.count;
    if (ledger->catalog->has_samples)
        ledger_declare(ledger, ledger_metrics[SAMPLES]);
}

size_t ledger_metric(const struct ledger *ledger, const char *name)
{
    size_t number = 0;
    while (number < ledger->metrics.count && !text_equal(ledger->metrics.items[number].name, name))
        number++;
    return number;
}

struct table ledger_metric_table(const struct ledger *ledger, const struct table_spec *spec)
{
    char *declaration = text_copy(spec->columns);
    for (size_t i = 0; i < ledger->metrics.count; i++)
        declaration_add_column(&declaration, ledger->metrics.items[i].name,
                               ledger->metrics.items[i].decimals);
    struct table table = table_create(spec->name, spec->title, declaration);
    free(declaration);
    return table;
}

static struct row_sums start_sums(const struct ledger *ledger, const struct table_spec *spec)
{
    struct table table = ledger_metric_table(ledger, spec);
    return (struct row_sums){.table = table, .keys = table.width - ledger->metrics.count};
}

/* With too many threads to keep their instructions apart, their modules still are. */
static bool keeps_modules(const struct ledger *ledger)
{
    const struct catalog *catalog = ledger->catalog;
    return !ledger->keeps_threads && (catalog->has_traces || catalog->has_paths) &&
           catalog->threads.count > 1;
}

void ledger_open(struct ledger *ledger)
{
    if (keeps_modules(ledger) && !ledger->catalog->has_traces)
        ledger->module_totals =
            allocate(ledger->catalog->modules.count, ledger->metrics.count * sizeof(uint64_t));
    ledger->threads = ledger_metric_table(ledger, &core_tables[CORE_THREADS]);
    ledger->own_totals = ledger_metric_table(ledger, &core_tables[CORE_CHARGES]);
    ledger->charges = start_sums(ledger, &core_tables[CORE_CHARGES]);
    ledger->thread_charges = start_sums(ledger, &core_tables[CORE_THREAD_CHARGES]);
    ledger->module_charges = start_sums(ledger, &core_tables[CORE_MODULE_CHARGES]);
    ledger->context_charges = start_sums(ledger, &core_tables[CORE_CONTEXT_CHARGES]);
    ledger->object_charges =
        start_sums(ledger, &(struct table_spec){"", "", "object module address", 0});
}

static inline bool share_group(const struct account *a, const struct account *b)
{
    return (a->address ^ b->address) >> GROUP_BITS == 0 && a->module == b->module &&
           a->object == b->object && a->context == b->context;
}

static inline bool leads_to(const struct account *earlier, const struct account *later)
{
    return share_group(earlier, later) && earlier->address < later->address;
}

/* There can be many millions of groups, so the slots do not repeat their keys. */
static uint32_t *find_slot(const struct ledger *ledger, const struct account *key)
{
    uint64_t variant = hash_pair((uint64_t)key->context << 32 | key->object, key->module);
    for (size_t at = hash_pair(variant, key->address >> GROUP_BITS);; at++) {
        uint32_t *slot = &ledger->slots[at & (ledger->slot_count - 1)];
        if (*slot == 0 || share_group(&ledger->accounts.items[*slot - 1], key))
            return slot;
    }
}

static void grow_slots(struct ledger *ledger)
{
    enum { FEWEST_SLOTS = 1024 };
    ledger->slot_count = max_u64(2 * ledger->slot_count, FEWEST_SLOTS);
    free(ledger->slots);
    ledger->slots = allocate(ledger->slot_count, sizeof *ledger->slots);
    const struct account *accounts = ledger->accounts.items;
    for (uint32_t i = 0; i < ledger->accounts.count; i++) {
        if (i > 0 && leads_to(&accounts[i - 1], &accounts[i]))
            continue;
        uint32_t *slot = find_slot(ledger, &accounts[i]);
        if (*slot == 0 || accounts[i].address < accounts[*slot - 1].address)
            *slot = i + 1;
    }
}

/* The link that holds the key's account, or would. A new group is counted. */
static inline uint32_t *find_link(struct ledger *ledger, const struct account *key)
{
    struct account *accounts = ledger->accounts.items;
    uint32_t *link;
    if (ledger->latest != 0 && leads_to(&accounts[ledger->latest - 1], key)) {
        link = &accounts[ledger->latest - 1].next;
    } else {
        if (2 * ledger->groups >= ledger->slot_count)
            grow_slots(ledger);
        link = find_slot(ledger, key);
        ledger->groups += *link == 0;
    }
    while (*link != 0 && accounts[*link - 1].address < key->address)
        link = &accounts[*link - 1].next;
    return link;
}

static inline uint32_t open_account(struct ledger *ledger, struct account account)
{
    uint32_t *link = find_link(ledger, &account);
    if (*link != 0 && ledger->accounts.items[*link - 1].address == account.address) {
        ledger->latest = *link;
        return *link - 1;
    }
    if (ledger->accounts.count + 1 >= NO_INDEX)
        fatal("error: more than 2^32 distinct items on one rank; use more ranks");
    account.next = *link;
    ledger->latest = *link = (uint32_t)ledger->accounts.count + 1;
    ARRAY_PUSH(&ledger->accounts, account);
    ledger->context_accounts += account.context != 0;
    return ledger->latest - 1;
}

uint32_t ledger_account(struct ledger *ledger, struct location location)
{
    return ledger_account_in_context(ledger, location, 0);
}

uint32_t ledger_place_account(struct ledger *ledger, uint64_t place)
{
    return ledger_account(ledger, (struct location){ledger->catalog->place_module, place});
}

uint32_t ledger_object_account(struct ledger *ledger, uint32_t account, uint32_t object)
{
    const struct account *plain = &ledger->accounts.items[account];
    return open_account(
        ledger, (struct account){plain->address, plain->module, object, .context = plain->context});
}

uint32_t ledger_account_in_context(struct ledger *ledger, struct location location,
                                   uint32_t context)
{
    return open_account(
        ledger, (struct account){location.address, location.module, NO_INDEX, .context = context});
}

void ledger_note_charged(struct ledger *ledger, uint32_t account)
{
    size_t width = ledger->metrics.count;
    ARRAY_RESERVE(&ledger->values, (ledger->charged.count + 1) * width);
    memset(ledger->values.items + ledger->charged.count * width, 0, width * sizeof(uint64_t));
    ARRAY_PUSH(&ledger->charged, account);
    ledger->accounts.items[account].row = (uint32_t)ledger->charged.count;
}

static inline void add_charge(struct table *table, const uint64_t *keys, const uint64_t *values,
                              size_t width)
{
    ARRAY_RESERVE(&table->cells, (table->rows + 1) * table->width);
    uint64_t *row = table_row(table, table->rows++);
    memcpy(row, keys, (table->width - width) * sizeof *row);
    memcpy(row + table->width - width, values, width * sizeof *row);
}

static bool flushes_modules(const struct ledger *ledger)
{
    return keeps_modules(ledger) && !ledger->module_totals;
}

static struct row_sums *charges_to_flush_into(struct ledger *ledger)
{
    return ledger->keeps_threads ? &ledger->thread_charges : &ledger->charges;
}

/* Moves an account's values into tables. */
static void flush_account(struct ledger *ledger, struct account *account)
{
    size_t width = ledger->metrics.count;
    struct row_sums *charges = charges_to_flush_into(ledger);
    const uint64_t *values = ledger->values.items + (account->row - 1) * width;
    const uint64_t keys[] = {ledger->thread, account->module, account->address};
    add_charge(&charges->table, keys + !ledger->keeps_threads, values, width);
    if (flushes_modules(ledger))
        add_charge(&ledger->module_charges.table, keys, values, width);
    if (account->object != NO_INDEX) {
        add_charge(&ledger->object_charges.table,
                   (uint64_t[]){account->object, account->module, account->address}, values, width);
        row_sums_tidy(&ledger->object_charges);
    }
    if (ledger->charges_contexts) {
        add_charge(&ledger->context_charges.table,
                   (uint64_t[]){ledger->keeps_threads ? ledger->thread : 0,
                                context_key(&ledger->contexts, account->context), account->module,
                                account->address},
                   values, width);
        /* These get an instruction's row once for each of its contexts. */
        row_sums_tidy(charges);
        row_sums_tidy(&ledger->module_charges);
    }
    account->row = 0;
}

/* The values shrink as the tables grow. */
static void flush_from_last(struct ledger *ledger)
{
    enum { ROWS_BETWEEN_SHRINKS = 1 << 16 };
    struct u64_array *values = &ledger->values;
    for (size_t i = ledger->charged.count; i-- > 0;) {
        flush_account(ledger, &ledger->accounts.items[ledger->charged.items[i]]);
        if (i > 0 && i % ROWS_BETWEEN_SHRINKS == 0) {
            values->capacity = i * ledger->metrics.count;
            values->items = reallocate(values->items, values->capacity, sizeof *values->items);
        }
    }
}

/* Sorting the few accounts from which the chains lead to all others spares sorting the rows. */
static void flush_by_location(struct ledger *ledger)
{
    enum { START_ACCOUNT = CHARGE_KEYS, START_WIDTH };
    struct account *accounts = ledger->accounts.items;
    struct table starts = table_of_width(START_WIDTH);
    const uint32_t *charged = ledger->charged.items;
    for (size_t i = 0; i < ledger->charged.count; i++) {
        const struct account *account = &accounts[charged[i]];
        if (i == 0 || !leads_to(&accounts[charged[i - 1]], account))
            table_add(&starts, (uint64_t[]){account->module, account->address, charged[i]});
    }
    table_sort(&starts, order_by_keys(CHARGE_KEYS));
    struct table *charges = &charges_to_flush_into(ledger)->table;
    ARRAY_RESERVE(&charges->cells, (charges->rows + ledger->charged.count) * charges->width);
    FOR_ROWS (const uint64_t, start, &starts) {
        if (accounts[start[START_ACCOUNT]].row == 0)
            continue;
        for (uint64_t link = start[START_ACCOUNT] + 1; link != 0; link = accounts[link - 1].next)
            if (accounts[link - 1].row != 0)
                flush_account(ledger, &accounts[link - 1]);
    }
    table_free(&starts);
}

static bool has_room_for_values_twice(const struct ledger *ledger)
{
    enum { LEAST_BUDGET_PER_BYTE = 16 };
    uint64_t bytes = ledger->charged.count * ledger->metrics.count * sizeof(uint64_t);
    return budget_get().bytes == 0 || bytes <= budget_get().bytes / LEAST_BUDGET_PER_BYTE;
}

static void flush_accounts(struct ledger *ledger)
{
    if (ledger->charges_contexts || ledger->charges_objects || !has_room_for_values_twice(ledger))
        flush_from_last(ledger);
    else
        flush_by_location(ledger);
    ledger->charged.count = 0;
}

static uint64_t *add_thread_row(struct ledger *ledger, uint32_t thread)
{
    uint32_t process = ledger->catalog->threads.items[thread].process;
    uint64_t *row = table_add(&ledger->threads, NULL);
    row[THREAD_PROCESS] = process;
    row[THREAD_NUMBER] = thread - ledger->catalog->processes.items[process].first_thread;
    return row;
}

static void flush_module_totals(struct ledger *ledger)
{
    size_t width = ledger->metrics.count;
    for (size_t module = 0; ledger->module_totals && module < ledger->catalog->modules.count;
         module++) {
        uint64_t *totals = ledger->module_totals + module * width;
        bool has_any = false;
        for (size_t metric = 0; metric < width; metric++)
            has_any |= totals[metric] > 0;
        if (has_any)
            add_charge(&ledger->module_charges.table, (uint64_t[]){ledger->thread, module}, totals,
                       width);
        memset(totals, 0, width * sizeof *totals);
    }
}

void ledger_select_thread(struct ledger *ledger, uint32_t thread)
{
    if (thread == ledger->thread)
        return;
    flush_module_totals(ledger);
    if (ledger->keeps_threads || flushes_modules(ledger)) {
        flush_accounts(ledger);
        row_sums_tidy(&ledger->charges);
        row_sums_tidy(&ledger->module_charges);
        row_sums_tidy(&ledger->context_charges);
    }
    ledger->thread = thread;
    ledger->thread_totals = add_thread_row(ledger, thread) + THREAD_KEYS;
}

void ledger_add_own_total(struct ledger *ledger, uint32_t account, size_t metric, uint64_t amount)
{
    uint64_t *row = table_add(&ledger->own_totals, NULL);
    row[CHARGE_MODULE] = ledger->accounts.items[account].module;
    row[CHARGE_ADDRESS] = ledger->accounts.items[account].address;
    row[CHARGE_KEYS + metric] = amount;
}

static void publish_measures(const struct ledger *ledger, struct publisher *publisher)
{
    struct table table = table_from(&core_tables[CORE_MEASURES]);
    FOR_EACH (const struct metric_spec, spec, &ledger->metrics) {
        uint64_t name = publisher_text(publisher, spec->name);
        table_add(&table, (uint64_t[]){name, publisher_text(publisher, spec->group), spec->holder});
    }
    publish_from_root(publisher, &table);
    publish_texts(publisher, &core_tables[CORE_FORMULAS], &ledger->formulas);
}

static void take_own_totals(const struct ledger *ledger, struct table *charges)
{
    for (size_t metric = 0; metric < ledger->metrics.count; metric++)
        for (size_t row = 0; ledger->metrics.items[metric].has_own_totals && row < charges->rows;
             row++)
            table_row(charges, row)[CHARGE_KEYS + metric] = 0;
    for (size_t row = 0; row < ledger->own_totals.rows; row++)
        table_add(charges, table_row(&ledger->own_totals, row));
}

static void publish_totals(struct ledger *ledger, const struct table *charges,
                           struct publisher *publisher)
{
    size_t width = ledger->metrics.count;
    uint64_t *totals = ledger->totals = allocate(width, sizeof *totals);
    for (size_t row = 0; row < charges->rows; row++)
        for (size_t metric = 0; metric < width; metric++)
            totals[metric] += table_row(charges, row)[CHARGE_KEYS + metric];
    team_combine(publisher->team, totals, width, TEAM_SUM);
    for (size_t metric = 0; metric < width; metric++)
        publish_total(publisher, ledger->metrics.items[metric].name, totals[metric]);
}

static void publish_threads(struct ledger *ledger, struct publisher *publisher)
{
    /* A thread that made no reference has no chunk, but still gets its row. */
    for (uint32_t thread = publisher->team->rank; thread < ledger->catalog->threads.count;
         thread += publisher->team->size)
        add_thread_row(ledger, thread);
    table_reduce(publisher->team, &ledger->threads, THREAD_KEYS, THREAD_KEYS);
    publish_table(publisher, &ledger->threads, order_by_keys(THREAD_KEYS), NO_VALUE);
}

/* Their memory is needed for sorting the rows. */
static void close_accounts(struct ledger *ledger)
{
    free(ledger->slots);
    ledger->slots = NULL;
    flush_module_totals(ledger);
    flush_accounts(ledger);
    free(ledger->accounts.items);
    free(ledger->values.items);
    memset(&ledger->accounts, 0, sizeof ledger->accounts);
    ledger->values = (struct u64_array){0};
    ledger->context_accounts = 0;
}

void ledger_publish(struct ledger *ledger, struct publisher *publisher)
{
    struct table *charges = &ledger->charges.table;
    struct table *thread_charges = &ledger->thread_charges.table;
    close_accounts(ledger);
    publish_measures(ledger, publisher);
    publish_threads(ledger, publisher);

    if (ledger->keeps_threads) {
        table_reduce(publisher->team, thread_charges, THREAD_CHARGE_KEYS, THREAD_CHARGE_KEYS);
        table_sum_over_first_key(thread_charges, CHARGE_KEYS, charges);
        publish_table(publisher, thread_charges, order_by_keys(THREAD_CHARGE_KEYS), NO_VALUE);
    }
    if (keeps_modules(ledger)) {
        table_reduce(publisher->team, &ledger->module_charges.table, THREAD_CHARGE_ADDRESS,
                     THREAD_CHARGE_ADDRESS);
        publish_table(publisher, &ledger->module_charges.table,
                      order_by_keys(THREAD_CHARGE_ADDRESS), NO_VALUE);
    }
    take_own_totals(ledger, charges);
    table_reduce(publisher->team, charges, CHARGE_KEYS, CHARGE_KEYS);
    publish_totals(ledger, charges, publisher);
    publish_table(publisher, charges, order_by_keys(CHARGE_KEYS), NO_VALUE);
    if (ledger->catalog->units.count > 0)
        places_publish(&ledger->places, ledger->catalog->place_module, publisher);
}
