#include "commands/scan_options.h"

#include "scan/analysis.h"

struct inputs_at_hand {
    const struct catalog *catalog; /* NULL for a profile */
    const struct profile *profile;
};

static bool check_need(const struct need *need, struct inputs_at_hand inputs, const char *option,
                       const char *value, struct error *error)
{
    if (!need)
        return true;
    bool is_met = inputs.catalog ? inputs.catalog->unit_kinds & need->unit_kinds
                                 : !need->table || profile_find(inputs.profile, need->table);
    if (inputs.catalog && !need->unit_kinds)
        is_met = inputs.catalog->has_traces || inputs.catalog->has_samples ||
                 (need == &need_analysis_input && inputs.catalog->has_paths);
    return is_met || FAIL_USAGE(error, "--%s%s%s needs %s, and the inputs hold none; leave it out",
                                option, *value ? " " : "", value, need->description);
}

/* An option of the import finds out for itself. */
static const struct need *need_of(const struct request *request, const struct bound_option *option)
{
    if (option->feature == NO_INDEX || option->spec->commands & FOR_IMPORT)
        return option->spec->need;
    const struct feature *feature = request->features.items[option->feature].type;
    return feature->analysis ? &need_addresses : feature->need;
}

static bool check_needs(const struct request *request, struct inputs_at_hand inputs,
                        struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < request->given.count; i++) {
        const struct bound_option *option = request->given.items[i].option;
        ok = check_need(need_of(request, option), inputs, option->spec->name, "", error);
    }
    struct offered_formats formats = offered_formats(&request->features);
    for (size_t i = 0; ok && i < formats.count; i++)
        if (request->report.formats >> i & 1)
            ok = check_need(formats.items[i].need, inputs, "format", formats.items[i].type->name,
                            error);
    free(formats.items);
    return ok;
}

/* Those that were named, or whose own option was given. */
static uint64_t demanded_analyses(const struct request *request)
{
    uint64_t demanded = request->scan.analyses & ~ALL_ANALYSES;
    for (size_t i = 0; i < request->given.count; i++) {
        uint32_t feature = request->given.items[i].option->feature;
        if (feature != NO_INDEX && request->features.items[feature].type->analysis)
            demanded |= UINT64_C(1) << feature;
    }
    return demanded;
}

static bool is_default_for(const struct analysis *analysis, const struct catalog *catalog)
{
    return analysis->is_default ||
           (analysis->is_default_for && analysis->is_default_for(catalog)) ||
           (analysis->takes_paths && catalog->has_paths) ||
           (analysis->is_default_if_recorded && catalog_find_flagged(catalog, PROCESS_HAS_HEAP));
}

static uint64_t analyses_named(const struct features *features, const char *spaced_names)
{
    struct text_list names = text_split(spaced_names, " ");
    uint64_t named = 0;
    for (size_t i = 0; i < features->count; i++)
        if (text_list_find(&names, features->items[i].type->name) < names.count)
            named |= UINT64_C(1) << i;
    text_list_free(&names);
    return named;
}

static uint64_t wanted_analyses(const struct request *request, const struct catalog *catalog,
                                bool has_machine)
{
    uint64_t named = request->scan.analyses;
    uint64_t demanded = demanded_analyses(request);
    uint64_t wanted = demanded;
    for (size_t i = 0; i < request->features.count; i++) {
        const struct analysis *analysis = request->features.items[i].type->analysis;
        if (!analysis)
            continue;
        if (demanded >> i & 1 && analysis->builds_on)
            wanted |= analyses_named(&request->features, analysis->builds_on);
        if ((has_machine || !analysis->needs_machine) &&
            (named ? named & ALL_ANALYSES : is_default_for(analysis, catalog)))
            wanted |= UINT64_C(1) << i;
    }
    return wanted;
}

bool request_adapt(struct request *request, const struct catalog *catalog)
{
    uint64_t demanded = demanded_analyses(request);
    bool needs_machine = false;
    for (size_t i = 0; i < request->features.count; i++)
        needs_machine |=
            demanded >> i & 1 && request->features.items[i].type->analysis->needs_machine;

    struct text_list given = request_given_settings(request, FOR_ANALYZE);
    bool has_machine = false;
    FOR_EACH (const struct active_feature, feature, &request->features) {
        const struct analysis *analysis = feature->type->analysis;
        if (analysis && analysis->adapt)
            analysis->adapt(feature->settings, catalog, &given, needs_machine);
        has_machine |=
            analysis && analysis->has_machine && analysis->has_machine(feature->settings);
    }
    text_list_free(&given);
    return has_machine;
}

/* Option, value, option, value, ... */
static struct text_list spell_settings(const struct request *request, uint64_t analyses)
{
    struct text_list settings = {0};
    text_list_add(&settings, "analysis");
    text_list_add(&settings, "");
    char **names = ARRAY_LAST(&settings);
    for (size_t i = 0; i < request->features.count; i++)
        if (analyses >> i & 1)
            text_append(names, "%s%s", **names ? "," : "", request->features.items[i].type->name);

    struct table order = table_create("", "", "row option");
    for (size_t i = 0; i < request->options.count; i++)
        table_add(&order, (uint64_t[]){request->options.items[i].spec->settings_row - 1U, i});
    table_sort(&order, order_by_keys(order.width));
    FOR_ROWS (const uint64_t, row, &order) {
        const struct bound_option *option = &request->options.items[row[1]];
        char *value = option->spec->spell ? option->spec->spell(option->field) : NULL;
        if (value) {
            text_list_add(&settings, option->spec->name);
            ARRAY_PUSH(&settings, value);
        }
    }
    table_free(&order);
    return settings;
}

bool options_fit_catalog(const struct request *request, const struct catalog *catalog,
                         struct error *error)
{
    return check_needs(request, (struct inputs_at_hand){.catalog = catalog}, error);
}

bool options_fit_profile(const struct request *request, const struct profile *profile,
                         struct error *error)
{
    bool has_machine = profile_find(profile, core_tables[CORE_MACHINE].name) != NULL;
    struct text_list wanted =
        spell_settings(request, wanted_analyses(request, &(struct catalog){0}, has_machine));
    struct text_list given = request_given_settings(request, FOR_ANALYZE);
    struct text_list stored = profile_load_texts(profile, "settings");
    for (size_t i = 0; i < wanted.count; i += 2) {
        const char *option = wanted.items[i];
        const char *value = text_list_value(&stored, option, "unset");
        if (text_list_value(&given, option, NULL) && !text_equal(wanted.items[i + 1], value))
            error_set(error, EXIT_USAGE,
                      "%s: already reduced, with --%s %s; leave that option out, or analyze the "
                      "trace again",
                      profile->path, option, value);
    }
    text_list_free(&stored);
    text_list_free(&given);
    text_list_free(&wanted);
    return !error_is_set(error) &&
           check_needs(request, (struct inputs_at_hand){.profile = profile}, error);
}

struct scan_plan request_scan(struct request *request, const struct catalog *catalog,
                              const struct team *team)
{
    uint64_t wanted = wanted_analyses(request, catalog, request_adapt(request, catalog));
    return (struct scan_plan){
        .name = request->operands.items[0],
        .settings = &request->scan,
        .features = &request->features,
        .wanted = wanted,
        .demanded = demanded_analyses(request),
        .setting_rows = spell_settings(request, wanted),
        .keeps_threads = request->metrics.modes & (MODE_STATS | MODE_THREAD),
        .binaries = request->no_symbols ? NULL : &request->rules,
        .categories = &request->metrics.categories,
        .progress = verbosity_display(request->verbosity),
        .team = team,
    };
}
