/* Statistics over the garbage collector logs of many JVMs. doc/gc.md describes it.
 * Each JVM is analyzed whole, by one rank. */
#include "features/jvm/statistics/jvm.h"
#include "features/jvm/import.h"
#include "scan/unit_analysis.h"

/* The feature's settings are a struct u64_array of these windows, in milliseconds. */
static bool add_windows(void *field, const char *value, struct error *error)
{
    enum { LONGEST_WINDOW = 1000000000, MOST_WINDOWS = 1000 };
    struct u64_array *windows = field;
    struct text_list words = text_split(value, ", ");
    bool ok = words.count > 0 && windows->count + words.count <= MOST_WINDOWS;
    for (size_t i = 0; ok && i < words.count; i++) {
        char *unit;
        uint64_t length = strtoull(words.items[i], &unit, 10);
        ok = length > 0 && length <= LONGEST_WINDOW &&
             (!*unit || text_equal(unit, "ms") || text_equal(unit, "s"));
        ARRAY_PUSH(windows, *unit == 's' ? length * 1000 : length);
    }
    text_list_free(&words);
    u64_array_make_set(windows);
    return ok ||
           FAIL_USAGE(error,
                      "give up to 1000 whole numbers of milliseconds or seconds, such as 250,1s");
}

static char *spell_windows(const void *field)
{
    const struct u64_array *windows = field;
    char *text = NULL;
    for (size_t i = 0; i < windows->count; i++)
        text_append(&text, "%s%s", i ? "," : "", format_integer(windows->items[i]).text);
    return text;
}

static void release_windows(void *settings)
{
    free(((struct u64_array *)settings)->items);
}

static const struct option_spec options[] = {
    {"mmu", "LIST", "more MMU windows, such as 250,1s", .read = add_windows, .spell = spell_windows,
     .settings_row = 15, .only_chooses_rows = true},
    {0},
};

static const struct metric_spec metrics[] = {
    [GC_PAUSE_TIME] = {"pause_ns", .group = "JVM"},
    [GC_CONCURRENT_TIME] = {"concurrent_ns", .group = "JVM"},
    [GC_STALL_TIME] = {"stall_ns", .group = "JVM"},
    [GC_OWN_TIME] = {"time_ns", .group = "JVM", .holder = HELD_BY_PHASES},
    [GC_OWN_COUNT] = {"count", .group = "JVM", .holder = HELD_BY_PHASES},
    {0},
};

struct collector {
    const struct scan_context *context;
    struct u64_array windows;
    struct gc_tables tables;
};

static void *create(const struct scan_context *context, const void *settings)
{
    static const uint64_t of_the_jvm[] = {2, 5, 10, 20, 50, 100};
    const struct u64_array *given = settings;
    struct collector *collector = allocate(1, sizeof *collector);
    collector->context = context;
    collector->tables = gc_tables_create();
    for (size_t i = 0; i < COUNT_OF(of_the_jvm); i++)
        ARRAY_PUSH(&collector->windows, of_the_jvm[i]);
    for (size_t i = 0; i < given->count; i++)
        ARRAY_PUSH(&collector->windows, given->items[i]);
    u64_array_make_set(&collector->windows);
    return collector;
}

static void destroy(void *state)
{
    struct collector *collector = state;
    gc_tables_free(&collector->tables);
    free(collector->windows.items);
    free(collector);
}

static bool feed(void *state, const struct unit *unit, struct error *error)
{
    (void)error;
    struct collector *collector = state;
    struct ledger *ledger = collector->context->ledger;
    struct jvm jvm = {
        .process = collector->context->process,
        .events = unit->rows,
        .count = unit->entry->row->rows,
        .names = unit->names,
        .names_size = unit->names_size,
        .out = &collector->tables,
    };
    return jvm_analyze(&jvm, ledger, ledger_metric(ledger, metrics[0].name), &collector->windows);
}

static bool publish(void *state, struct publisher *publisher, struct error *error)
{
    (void)error;
    gc_tables_publish(&((struct collector *)state)->tables, publisher);
    return true;
}

static const struct unit_analysis analysis = {
    .kinds = UNIT_BIT(UNIT_GC_EVENTS),
    .keeps_threads = true,
    .create = create,
    .feed = feed,
    .publish = publish,
    .destroy = destroy,
};

/* A fleet's phases come with each JVM's values, as long as that stays a usable table. */
static void choose_mode(const struct result *result, struct metric_request *request)
{
    enum { MOST_JVM_COLUMNS = 1024 };
    if (!request->modes && profile_find(result->profile, "jvms") && result->threads.rows > 1)
        request->modes = result->threads.rows > MOST_JVM_COLUMNS ? MODE_STATS : MODE_THREAD;
}

const struct feature jvm_feature = {
    .name = "jvm",
    .options = options,
    .settings_size = sizeof(struct u64_array),
    .release_settings = release_windows,
    .need = &(const struct need){"a GC log", UNIT_BIT(UNIT_GC_EVENTS), "jvms"},
    .metrics = metrics,
    .tables = jvm_tables,
    .importers = (const struct importer *const[]){&gc_log_importer, NULL},
    .unit_analysis = &analysis,
    .choose_mode = choose_mode,
    .conclude = result_add_fleet,
};
