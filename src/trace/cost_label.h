/* The label of a unit of costs, which says what its metrics are. */
#pragma once

#include "base/decimal.h"
#include "base/text.h"

/* A zeroed one stands for whole numbers of an unknown sum. */
struct cost_scale {
    unsigned decimals; /* its values are in units of ten to the minus this */
    unsigned bits;     /* the unit's values add up to less than two to this power of whole ones */
};

/* The scale that keeps most of the decimals of values with this sum, which is below 2^63. */
struct cost_scale cost_scale_for(billionths sum, bool has_fractions);

struct cost_label {
    char *tool;
    struct text_list metrics;
    struct cost_scale *scales; /* by metric */
};

/* `scales` is by metric, or NULL. The caller frees the text. */
char *cost_label_format(const char *tool, const struct text_list *metrics,
                        const struct cost_scale *scales);

/* Any text gives a usable label. */
struct cost_label cost_label_parse(const char *text);
void cost_label_free(struct cost_label *label);
