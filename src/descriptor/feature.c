#include "descriptor/feature.h"

#include "tables/core_tables.h"

const void *features_settings(const struct features *features, const struct feature *type)
{
    FOR_EACH (const struct active_feature, feature, features)
        if (feature->type == type)
            return feature->settings;
    return NULL;
}

struct table_specs features_tables(const struct features *features)
{
    struct table_specs specs = {0};
    for (size_t i = 0; i < CORE_TABLE_COUNT; i++)
        ARRAY_PUSH(&specs, core_tables[i]);
    FOR_EACH (const struct active_feature, feature, features)
        FOR_NAMED (struct table_spec, spec, feature->type->tables)
            ARRAY_PUSH(&specs, *spec);
    return specs;
}

unsigned features_table_flags(const struct features *features, const char *name)
{
    struct table_specs specs = features_tables(features);
    unsigned flags = 0;
    for (size_t i = 0; i < specs.count; i++)
        if (text_equal(specs.items[i].name, name))
            flags = specs.items[i].flags;
    free(specs.items);
    return flags;
}

struct text_list features_metrics(const struct features *features, enum metric_role role)
{
    struct text_list names = {0};
    FOR_EACH (const struct active_feature, feature, features)
        FOR_NAMED (struct metric_spec, spec, feature->type->metrics)
            if (spec->role == role)
                text_list_add(&names, spec->name);
    return names;
}
