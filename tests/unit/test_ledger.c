#include "ledger/ledger.h"
#include "suites.h"

enum { MODULE = FIRST_REAL_MODULE, THREADS = 3 };

/* The first process has two threads, and the second has one. */
static const struct catalog catalog = {
    .processes = {(struct catalog_process[]){{.first_thread = 0}, {.first_thread = 2}}, 2, 2},
    .threads = {(struct catalog_thread[]){{.process = 0}, {.process = 0}, {.process = 1}}, THREADS,
                THREADS},
    .has_traces = true,
};

static uint32_t account_at(struct ledger *ledger, uint64_t address)
{
    return ledger_account(ledger, (struct location){MODULE, address});
}

/* Spells rows as "KEYS:VALUE ", with the value of one metric. */
struct spelling {
    enum core_table table;
    size_t metric;
    size_t metrics;
    char *text;
};

static void append(char **text, uint64_t number, const char *separator)
{
    char *longer = text_format("%s%llu%s", *text, (unsigned long long)number, separator);
    free(*text);
    *text = longer;
}

static void spell_rows(void *context, const struct table *schema, const uint64_t *cells,
                       size_t rows)
{
    struct spelling *spelling = context;
    if (!text_equal(schema->name, core_tables[spelling->table].name))
        return;
    size_t keys = schema->width - spelling->metrics;
    for (size_t row = 0; row < rows; row++, cells += schema->width) {
        for (size_t key = 0; key < keys; key++)
            append(&spelling->text, cells[key], key + 1 < keys ? "," : ":");
        append(&spelling->text, cells[keys + spelling->metric], " ");
    }
}

static char *publish(struct ledger *ledger, enum core_table table, size_t metric)
{
    struct team team = TEAM_OF_ONE;
    struct spelling spelling = {table, metric, ledger->metrics.count, text_copy("")};
    struct publisher publisher =
        publisher_create(&team, (struct table_sink){&spelling, spell_rows});
    ledger_publish(ledger, &publisher);
    publisher_free(&publisher);
    return spelling.text;
}

static void metrics_are_numbered_and_formulas_are_not(void)
{
    struct ledger ledger = ledger_create(&catalog);
    size_t first = ledger.metrics.count;
    ledger_declare(&ledger, (struct metric_spec){.name = "twice", .formula = "2 * loads"});
    ledger_declare(&ledger, (struct metric_spec){.name = "misses"});
    CU_ASSERT_EQUAL(ledger_metric(&ledger, "stores"), METRIC_STORES);
    CU_ASSERT_EQUAL(ledger_metric(&ledger, "misses"), first);
    CU_ASSERT_EQUAL(ledger_metric(&ledger, "twice"), ledger.metrics.count);
    CU_ASSERT_STRING_EQUAL(ledger.formulas.items[ledger.formulas.count - 1], "2 * loads");
    ledger_free(&ledger);

    ledger = ledger_create(&(struct catalog){0});
    CU_ASSERT_EQUAL(ledger.metrics.count, 0);
    ledger_free(&ledger);
}

static void each_key_keeps_its_account_as_the_ledger_grows(void)
{
    struct ledger ledger = ledger_create(&catalog);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < 1000; i++) {
            uint32_t plain = account_at(&ledger, i);
            CU_ASSERT_EQUAL(plain, 4 * i);
            CU_ASSERT_EQUAL(ledger_account(&ledger, (struct location){MODULE + 1, i}), plain + 1);
            CU_ASSERT_EQUAL(ledger_object_account(&ledger, plain, 1), plain + 2);
            CU_ASSERT_EQUAL(ledger_account_in_context(&ledger, ledger_location(&ledger, plain), 1),
                            plain + 3);
            CU_ASSERT_EQUAL(ledger_account_in_context(&ledger, ledger_location(&ledger, plain), 0),
                            plain);
            CU_ASSERT_EQUAL(ledger_location(&ledger, plain + 3).address, i);
        }
    CU_ASSERT_EQUAL(ledger.context_accounts, 1000);
    ledger_free(&ledger);
}

static void neighbours_keep_their_accounts_in_any_order(void)
{
    enum { ADDRESSES = 100000 };
    struct ledger ledger = ledger_create(&catalog);
    uint32_t *known = allocate(ADDRESSES, sizeof *known); /* accounts, plus 1 */
    uint64_t random = 3;
    uint32_t opened = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < ADDRESSES; i++) {
        uint64_t address = test_random(&random) % (i + 1);
        known[address] = known[address] ? known[address] : ++opened;
        wrong += account_at(&ledger, address) != known[address] - 1;
    }
    CU_ASSERT_EQUAL(wrong, 0);
    free(known);
    ledger_free(&ledger);
}

/* Thread 0 is selected twice, and thread 1 never. */
static char *publish_loads(bool keeps_threads, enum core_table table)
{
    struct ledger ledger = ledger_create(&catalog);
    ledger.keeps_threads = keeps_threads;
    ledger_open(&ledger);
    uint32_t high = account_at(&ledger, 20);
    uint32_t low = account_at(&ledger, 10);
    ledger_select_thread(&ledger, 0);
    ledger_charge(&ledger, high, METRIC_LOADS, 1);
    ledger_select_thread(&ledger, 2);
    ledger_charge(&ledger, high, METRIC_LOADS, 2);
    ledger_charge(&ledger, low, METRIC_LOADS, 4);
    ledger_charge(&ledger, low, METRIC_STORES, 100);
    ledger_select_thread(&ledger, 0);
    ledger_charge(&ledger, ledger_object_account(&ledger, high, 7), METRIC_LOADS, 8);

    char *rows = publish(&ledger, table, METRIC_LOADS);
    CU_ASSERT_EQUAL(ledger.totals[METRIC_LOADS], 15);
    CU_ASSERT_EQUAL(ledger.totals[METRIC_STORES], 100);
    CU_ASSERT(ledger.object_charges.table.rows == 1 &&
              table_row(&ledger.object_charges.table, 0)[0] == 7);
    ledger_free(&ledger);
    return rows;
}

static void charges_add_up_by_instruction_and_by_thread(void)
{
    for (int keeps_threads = 0; keeps_threads < 2; keeps_threads++) {
        ASSERT_TEXT(publish_loads(keeps_threads, CORE_CHARGES), "2,10:4 2,20:11 ");
        ASSERT_TEXT(publish_loads(keeps_threads, CORE_THREADS), "0,0:9 0,1:0 1,0:6 ");
    }
}

static void threads_keep_their_instructions_or_else_their_modules(void)
{
    ASSERT_TEXT(publish_loads(true, CORE_THREAD_CHARGES), "0,2,20:9 2,2,10:4 2,2,20:2 ");
    ASSERT_TEXT(publish_loads(true, CORE_MODULE_CHARGES), "");
    ASSERT_TEXT(publish_loads(false, CORE_THREAD_CHARGES), "");
    ASSERT_TEXT(publish_loads(false, CORE_MODULE_CHARGES), "0,2:9 2,2:6 ");
}

/* As when two threads touch the same five lines. */
static void own_totals_replace_the_sum_of_the_threads(void)
{
    for (int keeps_threads = 0; keeps_threads < 2; keeps_threads++) {
        struct ledger ledger = ledger_create(&catalog);
        size_t lines = ledger.metrics.count;
        ledger.keeps_threads = keeps_threads;
        ledger_declare(&ledger, (struct metric_spec){.name = "lines", .has_own_totals = true});
        ledger_open(&ledger);
        uint32_t account = account_at(&ledger, 10);
        for (uint32_t thread = 0; thread < 2; thread++) {
            ledger_select_thread(&ledger, thread);
            ledger_charge_thread(&ledger, account, lines, 5);
        }
        ledger_add_own_total(&ledger, account, lines, 5);
        ASSERT_TEXT(publish(&ledger, CORE_CHARGES, lines), "2,10:5 ");
        CU_ASSERT_EQUAL(ledger.totals[lines], 5);
        ledger_free(&ledger);
    }
}

static uint32_t call(struct context_tree *tree, uint32_t parent, uint64_t site, uint64_t callee)
{
    return context_tree_follow(tree, parent, (struct location){MODULE, site},
                               (struct location){MODULE, callee})
        ->context;
}

static void recursion_folds_unless_a_function_would_be_lost(void)
{
    struct context_tree tree = {0};
    uint32_t f = call(&tree, 0, 1, 100);
    CU_ASSERT_EQUAL(call(&tree, f, 101, 100), f);
    uint32_t f_g = call(&tree, f, 102, 200);
    uint32_t f_g_f = call(&tree, f_g, 201, 100);
    CU_ASSERT_NOT_EQUAL(f_g_f, f);
    CU_ASSERT_EQUAL(call(&tree, f_g_f, 102, 200), f_g);
    context_tree_free(&tree);
}

static void ranks_agree_on_the_keys_of_contexts(void)
{
    struct context_tree one = {0};
    struct context_tree other = {0};
    uint32_t from_another_site = call(&other, 0, 2, 100);
    uint32_t first = call(&one, 0, 1, 100);
    uint32_t second = call(&other, 0, 1, 100);
    CU_ASSERT_NOT_EQUAL(first, second);
    CU_ASSERT_EQUAL(context_key(&one, first), context_key(&other, second));
    CU_ASSERT_NOT_EQUAL(context_key(&one, first), context_key(&other, from_another_site));
    context_tree_free(&one);
    context_tree_free(&other);
}

static void a_place_is_known_by_its_description(void)
{
    struct places places = {0};
    uint64_t function = places_add(&places, (struct place){.kind = PLACE_FUNCTION, .name = "f"});
    struct place loop = {.parent = function, .kind = PLACE_LOOP, .line = 3, .end_line = 9};
    uint64_t key = places_add(&places, loop);
    loop.end_line = 5;
    loop.file = "";
    CU_ASSERT_EQUAL(places_add(&places, loop), key);
    CU_ASSERT_EQUAL_FATAL(places.count, 2);
    CU_ASSERT(places.items[1].end_line == 9 && places.items[1].depth == 1);
    loop.ordinal = 1;
    CU_ASSERT_NOT_EQUAL(places_add(&places, loop), key);
    places_free(&places);
}

CU_TestInfo ledger_tests[] = {
    TEST(metrics_are_numbered_and_formulas_are_not),
    TEST(each_key_keeps_its_account_as_the_ledger_grows),
    TEST(neighbours_keep_their_accounts_in_any_order),
    TEST(charges_add_up_by_instruction_and_by_thread),
    TEST(threads_keep_their_instructions_or_else_their_modules),
    TEST(own_totals_replace_the_sum_of_the_threads),
    TEST(recursion_folds_unless_a_function_would_be_lost),
    TEST(ranks_agree_on_the_keys_of_contexts),
    TEST(a_place_is_known_by_its_description),
    CU_TEST_INFO_NULL,
};
