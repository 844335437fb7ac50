#include "commands/request.h"

static bool read_value(const struct request *request, const struct bound_option *option,
                       const char *value, struct error *error)
{
    if (!option->spec->choices)
        return !option->spec->read || option->spec->read(option->field, value, error);
    struct choices choices = option->spec->choices(&request->features);
    bool ok = option_choose(option->field, value, &choices, error);
    free(choices.items);
    return ok;
}

static void bind_options(struct request *request, const struct option_spec *specs, char *settings,
                         uint32_t feature)
{
    FOR_NAMED (struct option_spec, spec, specs) {
        struct bound_option option = {spec, NULL, feature};
        option.field = settings + spec->field;
        ARRAY_PUSH(&request->options, option);
        if (spec->initial)
            read_value(request, &option, spec->initial, &(struct error){0});
    }
}

void request_begin(struct request *request, const struct option_spec *core_options)
{
    *request = (struct request){.features = offered_features()};
    bind_options(request, core_options, (char *)request, NO_INDEX);
    for (uint32_t i = 0; i < request->features.count; i++)
        bind_options(request, request->features.items[i].type->options,
                     request->features.items[i].settings, i);
}

void request_free(struct request *request)
{
    for (size_t i = 0; i < request->options.count; i++)
        if (request->options.items[i].spec->read == option_text)
            free(*(char **)request->options.items[i].field);
    for (size_t i = 0; i < request->given.count; i++)
        free(request->given.items[i].value);
    for (size_t i = 0; i < request->growth_limits.count; i++)
        free(request->growth_limits.items[i].metric);
    free(request->page);
    free(request->options.items);
    free(request->given.items);
    free(request->growth_limits.items);
    free(request->scan.selection.ranks);
    free(request->scan.selection.threads);
    text_list_free(&request->operands);
    text_list_free(&request->structure_files);
    path_rules_free(&request->rules);
    metric_request_free(&request->metrics);
    features_free(&request->features);
}

const struct bound_option *request_option(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->options.count; i++)
        if (text_equal(request->options.items[i].spec->name, name))
            return &request->options.items[i];
    return NULL;
}

bool request_apply(struct request *request, const struct bound_option *option, const char *value,
                   struct error *error)
{
    value = value ? value : "";
    if (!read_value(request, option, value, error)) {
        if (error->status == EXIT_USAGE)
            error_prefix(error, "--%s %.200s", option->spec->name, value);
        return false;
    }
    char *pinned = option->spec->pin ? option->spec->pin(value) : text_copy(value);
    ARRAY_PUSH(&request->given, ((struct given_option){option, pinned}));
    return true;
}

struct text_list request_given_settings(const struct request *request, unsigned command)
{
    struct text_list settings = {0};
    for (size_t i = 0; i < request->given.count; i++) {
        const struct option_spec *spec = request->given.items[i].option->spec;
        if (spec->role == OPTION_SETTING && option_commands(spec) & command) {
            text_list_add(&settings, spec->name);
            text_list_add(&settings, request->given.items[i].value);
        }
    }
    return settings;
}

struct ingest request_ingest(struct request *request, const struct team *team)
{
    struct ingest ingest = {
        .operands = &request->operands,
        .settings = request->ingest,
        .importers = offered_importers(&request->features),
        .rules = &request->rules,
        .verbosity = request->verbosity,
        .team = team,
    };
    struct text_list settings = request_given_settings(request, FOR_IMPORT);
    for (size_t i = 0; i < settings.count; i++)
        ingest.options_digest = text_hash(ingest.options_digest, settings.items[i]);
    text_list_free(&settings);
    return ingest;
}
