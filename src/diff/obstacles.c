/* Why a change between two results may not be the program's doing. */
#include "diff/comparison.h"

static const char *const side_names[SIDES] = {"old", "new"};

static enum side opposite(enum side side)
{
    return side == OLD ? NEW : OLD;
}

static void compare_settings(const struct result_file results[SIDES], enum side side,
                             const struct text_list *harmless, struct text_list *obstacles)
{
    const struct text_list *own = &results[side].tables.settings.cells;
    const struct result_table *other = &results[opposite(side)].tables.settings;
    for (size_t row = 0; other->exists && row < own->count; row += SETTING_WIDTH) {
        const char *option = own->items[row + SETTING_OPTION];
        const char *value = own->items[row + SETTING_VALUE];
        const char *other_value = text_list_value(&other->cells, option, NULL);
        if (text_list_find(harmless, option) < harmless->count)
            continue;
        if (!other_value)
            ARRAY_PUSH(obstacles, text_format("Only the %s one has --%s %s.", side_names[side],
                                              option, value));
        else if (side == OLD && !text_equal(value, other_value))
            ARRAY_PUSH(obstacles, text_format("The old one has --%s %s, and the new one %s.",
                                              option, value, other_value));
    }
}

/* A limit that both share is fair, unless it ends each trace at a point of its own. */
static void compare_limits(const struct result_file results[SIDES], enum side side,
                           struct text_list *obstacles)
{
    const struct text_list *own = &results[side].tables.limits.cells;
    const struct result_file *other = &results[opposite(side)];
    for (size_t row = 0; row < own->count; row += LIMIT_WIDTH) {
        char *const *limit = own->items + row;
        if (!text_equal(limit[LIMIT_ENDS_EARLY], "0") ||
            (other->tables.limits.exists &&
             !result_tables_have_limit(&other->tables, limit[LIMIT_NAME])))
            ARRAY_PUSH(obstacles,
                       text_format("The %s one notes: %s", side_names[side], limit[LIMIT_NOTE]));
    }
}

struct text_list obstacles_find(const struct result_file results[SIDES],
                                const struct text_list *harmless)
{
    struct text_list obstacles = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        compare_limits(results, side, &obstacles);
        compare_settings(results, side, harmless, &obstacles);
    }
    return obstacles;
}
