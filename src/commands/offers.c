#include "commands/offers.h"

#include "import/formats.h"
#include "report/formats.h"

#define FEATURE(name) extern const struct feature name##_feature;
#include "features/list.def"
#undef FEATURE

static const struct feature *const feature_list[] = {
#define FEATURE(name) &name##_feature,
#include "features/list.def"
#undef FEATURE
};

_Static_assert(COUNT_OF(feature_list) <= MOST_FEATURES, "a set of features has too few bits");

struct features offered_features(void)
{
    struct features features = {0};
    for (size_t i = 0; i < COUNT_OF(feature_list); i++)
        ARRAY_PUSH(&features, ((struct active_feature){
                                  feature_list[i], allocate(1, feature_list[i]->settings_size)}));
    return features;
}

void features_free(struct features *features)
{
    FOR_EACH (const struct active_feature, feature, features) {
        if (feature->type->release_settings)
            feature->type->release_settings(feature->settings);
        free(feature->settings);
    }
    free(features->items);
}

static void add_importers(struct importers *importers, const struct importer *const *list,
                          const void *settings)
{
    for (; list && *list; list++)
        ARRAY_PUSH(importers, ((struct offered_importer){*list, settings}));
}

/* The first that recognises a file gets it, so those that need the least evidence come last. */
struct importers offered_importers(const struct features *features)
{
    static const struct importer *const with_magic_number[] = {
        &drmemtrace_importer, &perf_data_importer, &hpcrun_importer, NULL};
    static const struct importer *const others[] = {&lackey_importer,
                                                    &callgrind_importer,
                                                    &perf_text_importer,
                                                    &csv_importer,
                                                    &folded_importer,
                                                    &hdf5_table_importer,
                                                    NULL};
    struct importers importers = {0};
    add_importers(&importers, with_magic_number, NULL);
    FOR_EACH (const struct active_feature, feature, features)
        add_importers(&importers, feature->type->importers, feature->settings);
    add_importers(&importers, others, NULL);
    return importers;
}

struct offered_formats offered_formats(const struct features *features)
{
    static const struct report_format core[] = {
        {"xml", write_experiment_xml, .is_default = true, .needs_view = true},
        {"csv", write_experiment_csv, .is_default = true},
        {"txt", write_experiment_text, .is_default = true},
        {"html", write_html, .is_default = true},
        {"v4", write_v4, .needs_view = true},
        {"callgrind", write_callgrind, .needs_view = true},
        {"folded", write_folded, .needs_view = true},
    };
    struct offered_formats formats = {0};
    for (size_t i = 0; i < COUNT_OF(core); i++)
        ARRAY_PUSH(&formats, ((struct offered_format){&core[i], NULL}));
    FOR_EACH (const struct active_feature, feature, features)
        FOR_NAMED (struct report_format, format, feature->type->formats)
            ARRAY_PUSH(&formats, ((struct offered_format){format, feature->type->need}));
    return formats;
}
