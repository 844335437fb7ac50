/* gcov sets: merges their counters, and charges each set's counts to its own process.
 *
 * Line counts are not linear in the counters. So the totals come from the merged counters, as
 * gcov's do, and only the values per process from each set's own. */
#include "features/gcov/hooks.h"
#include "features/gcov/listings.h"
#include "features/gcov/settings.h"

struct coverage {
    const struct scan_context *context;
    const struct gcov_settings *settings;
    size_t first_metric;
    size_t mergings;
    ARRAY(struct covered_object) objects;
    struct pair_map by_key; /* to an object + 1 */
    struct gcov_counters set_counters;
    uint64_t *files; /* by process: the .gcda files of its set */
    struct error *fold_error;
};

static bool is_weighted(const struct gcov_settings *settings)
{
    return settings->weights.count > 0 || settings->scale.denominator != 0;
}

const struct metric_spec gcov_metrics[] = {
    [COVERAGE_EXECUTIONS] = {"executions", .group = "gcov", .has_own_totals = true},
    [COVERAGE_CALLS] = {"calls", .group = "gcov", .has_own_totals = true},
    [COVERAGE_BRANCHES] = {"branches", .group = "gcov", .has_own_totals = true},
    [COVERAGE_ENTRIES] = {"entries", .group = "gcov", HELD_BY_FUNCTIONS, .has_own_totals = true},
    [COVERAGE_LOOP_ENTRIES] = {"loop_entries", .group = "gcov", HELD_BY_LOOPS,
                               .has_own_totals = true},
    [COVERAGE_ITERATIONS] = {"iterations", .group = "gcov", HELD_BY_LOOPS, .has_own_totals = true},
    {"trip_count", .formula = "iterations / loop_entries"},
    {0},
};

static bool check_weights(const struct catalog *catalog, const void *settings, struct error *error)
{
    const struct input_weights *weights = &((const struct gcov_settings *)settings)->weights;
    for (size_t w = 0; w < weights->count; w++) {
        bool is_used = false;
        for (size_t i = 0; i < catalog->units.count && !is_used; i++) {
            const struct catalog_unit *unit = &catalog->units.items[i];
            is_used = unit->row->kind == UNIT_GCOV_DATA &&
                      catalog_process_is_from(catalog, catalog->threads.items[unit->thread].process,
                                              weights->items[w].path);
        }
        if (!is_used)
            return FAIL_USAGE(error,
                              "--weight %s: no gcov set among the inputs is there; name a set, a "
                              "folder of sets or a store",
                              weights->items[w].path);
    }
    return true;
}

static void declare_weighted(struct ledger *ledger, const void *settings)
{
    for (size_t i = 0; is_weighted(settings) && i < COVERAGE_METRIC_COUNT; i++) {
        struct metric_spec spec = gcov_metrics[i];
        char *name = text_format("weighted_%s", spec.name);
        spec.name = name;
        ledger_declare(ledger, spec);
        free(name);
    }
}

static void *create(const struct scan_context *context, const void *settings)
{
    struct coverage *coverage = allocate(1, sizeof *coverage);
    coverage->context = context;
    coverage->settings = settings;
    coverage->first_metric = ledger_metric(context->ledger, "executions");
    coverage->mergings = is_weighted(settings) ? MERGING_COUNT : 1;
    coverage->set_counters = gcov_counters_create();
    coverage->files = allocate(context->catalog->processes.count, sizeof *coverage->files);
    return coverage;
}

static void destroy(void *state)
{
    struct coverage *coverage = state;
    for (size_t i = 0; i < coverage->objects.count; i++)
        covered_object_free(&coverage->objects.items[i]);
    free(coverage->objects.items);
    pair_map_free(&coverage->by_key);
    gcov_counters_free(&coverage->set_counters);
    free(coverage->files);
    free(coverage);
}

struct stored_file {
    const char *name;
    uint64_t notes_key;
    const uint8_t *bytes;
    size_t size;
};

/* Takes the file at word `*at`. False if it runs past its unit. */
static bool take_file(const struct unit *unit, size_t *at, struct stored_file *file)
{
    enum { HEAD_WORDS = sizeof(struct stored_file_head) / sizeof(uint32_t) };
    size_t words = unit->entry->row->rows;
    if (!range_fits(*at, HEAD_WORDS, words))
        return false;
    const struct stored_file_head *head = (const void *)((const uint32_t *)unit->rows + *at);
    *file = (struct stored_file){unit_name(unit, head->name),
                                 (uint64_t)head->notes_key[1] << 32 | head->notes_key[0],
                                 (const uint8_t *)(head + 1), head->size};
    *at += HEAD_WORDS + (file->size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    return *at <= words && file->name;
}

static bool add_notes(struct coverage *coverage, const struct unit *unit,
                      const struct stored_file *file, struct error *error)
{
    if (pair_map_get(&coverage->by_key, file->notes_key, 0))
        return true;
    struct gcov_notes notes;
    if (!gcov_notes_read(&notes, file->bytes, file->size, &(struct error){0})) {
        gcov_notes_free(&notes);
        return false;
    }
    ARRAY_PUSH(&coverage->objects, (struct covered_object){0});
    *pair_map_slot(&coverage->by_key, file->notes_key, 0) = coverage->objects.count;
    return covered_object_open(ARRAY_LAST(&coverage->objects), notes, coverage->context->ledger) ||
           FAIL(error, "%s: a flow graph cannot be solved; the file is corrupt, so build again",
                unit->entry->label);
}

/* In units of 1 / the weights' denominator. The last weight that names the set counts. */
static uint64_t weight_of(const struct coverage *coverage, uint32_t process)
{
    const struct scan_context *context = coverage->context;
    const struct gcov_settings *settings = coverage->settings;
    struct ratio weight = RATIO_ONE;
    for (size_t i = 0; i < settings->weights.count; i++)
        if (catalog_process_is_from(context->catalog, process, settings->weights.items[i].path))
            weight = settings->weights.items[i].factor;
    return weight.numerator * (max_u64(settings->weights.denominator, 1) / weight.denominator);
}

/* What is left to multiply by once the weights are applied. */
static struct ratio final_factor(const struct gcov_settings *settings)
{
    struct ratio scale = settings->scale.denominator ? settings->scale : RATIO_ONE;
    return (struct ratio){scale.numerator,
                          scale.denominator * max_u64(settings->weights.denominator, 1)};
}

static bool check_merge(const struct coverage *coverage, const struct covered_object *object,
                        enum merge_outcome outcome, uint32_t process, struct error *error)
{
    const struct catalog_process *processes = coverage->context->catalog->processes.items;
    if (outcome == MERGE_OTHER_LAYOUT)
        return FAIL(
            error, "%s: %s has other kinds of counters than in %s; merge only runs of one build",
            processes[process].source, object->data_name, processes[object->first_process].source);
    return outcome == MERGED ||
           FAIL(error, "%s: a counter of %s reaches 2^63; check that file, or use smaller weights",
                processes[process].source, object->data_name);
}

static bool add_data(struct coverage *coverage, const struct stored_file *file, uint64_t weight,
                     struct error *error)
{
    const struct scan_context *context = coverage->context;
    struct gcov_counters *counters = &coverage->set_counters;
    uint64_t number = pair_map_get(&coverage->by_key, file->notes_key, 0);
    struct covered_object *object = number ? &coverage->objects.items[number - 1] : NULL;
    if (!object || !gcov_counters_read(counters, file->bytes, file->size, &(struct error){0}) ||
        !gcov_counters_fit(counters, &object->notes))
        return false;
    if (!object->data_name) {
        object->data_name = text_copy(file->name);
        object->first_process = context->process;
    }
    coverage->files[context->process]++;

    struct ratio factor = final_factor(coverage->settings);
    factor.numerator *= weight;
    for (enum merging merging = 0; merging < coverage->mergings; merging++) {
        struct charger charger = {context->ledger,
                                  coverage->first_metric + merging * COVERAGE_METRIC_COUNT,
                                  merging == WEIGHTED ? factor : RATIO_ONE, false};
        enum merge_outcome outcome =
            gcov_merge(&object->merged[merging], counters, merging == WEIGHTED ? weight : 1);
        if (!check_merge(coverage, object, outcome, context->process, error))
            return false;
        covered_object_charge_set(object, counters, &charger);
    }
    return true;
}

static bool feed(void *state, const struct unit *unit, struct error *error)
{
    struct coverage *coverage = state;
    bool is_notes = unit->entry->row->kind == UNIT_GCOV_NOTES;
    uint64_t weight = is_notes ? 0 : weight_of(coverage, coverage->context->process);
    bool ok = true;
    for (size_t at = 0; ok && at < unit->entry->row->rows;) {
        struct stored_file file;
        ok = take_file(unit, &at, &file) && (is_notes ? add_notes(coverage, unit, &file, error)
                                                      : add_data(coverage, &file, weight, error));
    }
    return ok;
}

static void pack_merged(void *state, struct buffer *buffer)
{
    const struct coverage *coverage = state;
    for (size_t i = 0; i < coverage->objects.count; i++) {
        const struct covered_object *object = &coverage->objects.items[i];
        if (!object->data_name)
            continue;
        pack_u64(buffer, i);
        pack_text(buffer, object->data_name);
        pack_u64(buffer, object->first_process);
        for (size_t merging = 0; merging < coverage->mergings; merging++)
            gcov_counters_pack(&object->merged[merging], buffer);
    }
}

static void merge_packed(void *state, struct unpacker *unpacker)
{
    struct coverage *coverage = state;
    while (unpack_has_more(unpacker)) {
        struct covered_object *object = &coverage->objects.items[unpack_u64(unpacker)];
        const char *name = unpack_text(unpacker);
        uint32_t process = (uint32_t)unpack_u64(unpacker);
        if (!object->data_name) {
            object->data_name = text_copy(name);
            object->first_process = process;
        }
        for (size_t merging = 0; merging < coverage->mergings; merging++) {
            struct gcov_counters counters = gcov_counters_unpack(unpacker);
            check_merge(coverage, object, gcov_merge(&object->merged[merging], &counters, 1),
                        process, coverage->fold_error);
            gcov_counters_free(&counters);
        }
    }
}

static bool charge_totals(struct coverage *coverage, struct covered_object *object,
                          struct error *error)
{
    const struct scan_context *context = coverage->context;
    if (coverage->mergings > WEIGHTED &&
        !gcov_scale(&object->merged[WEIGHTED], final_factor(coverage->settings)))
        check_merge(coverage, object, MERGE_OVERFLOW, object->first_process, error);
    for (size_t merging = 0; merging < coverage->mergings; merging++) {
        struct charger charger = {context->ledger,
                                  coverage->first_metric + merging * COVERAGE_METRIC_COUNT,
                                  RATIO_ONE, true};
        covered_object_solve(object, &object->merged[merging], false, charge_function, &charger);
    }
    return !error_is_set(error);
}

static void note_gaps(const struct coverage *coverage, struct publisher *publisher)
{
    uint64_t objects = 0;
    for (size_t i = 0; i < coverage->objects.count; i++)
        objects += coverage->objects.items[i].data_name != NULL;
    coverage_note_missing_ranks(coverage->context->catalog, publisher);
    coverage_note_partial_sets(coverage->context->catalog, coverage->files, objects, publisher);
}

static bool publish(void *state, struct publisher *publisher, struct error *error)
{
    struct coverage *coverage = state;
    coverage->fold_error = error;
    team_fold(publisher->team, coverage, pack_merged, merge_packed);
    team_combine(publisher->team, coverage->files, coverage->context->catalog->processes.count,
                 TEAM_SUM);
    if (team_is_root(publisher->team) && !error_is_set(error)) {
        for (size_t i = 0; i < coverage->objects.count; i++)
            charge_totals(coverage, &coverage->objects.items[i], error);
        coverage_publish_tables(coverage->objects.items, coverage->objects.count,
                                (enum merging)(coverage->mergings - 1), publisher);
        note_gaps(coverage, publisher);
    }
    if (coverage->mergings > WEIGHTED)
        publish_note(publisher,
                     "The weighted_ metrics and any merged .gcda files have --weight and "
                     "--scale applied. All other counts are as measured.");
    return !error_is_set(error);
}

const struct unit_analysis gcov_merging = {
    .kinds = UNIT_BIT(UNIT_GCOV_NOTES) | UNIT_BIT(UNIT_GCOV_DATA),
    .check = check_weights,
    .declare = declare_weighted,
    .create = create,
    .feed = feed,
    .publish = publish,
    .destroy = destroy,
};
