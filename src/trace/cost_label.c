#include "trace/cost_label.h"

struct cost_scale cost_scale_for(billionths sum, bool has_fractions)
{
    /* Many units share one label if their sums are only told roughly. */
    return (struct cost_scale){has_fractions ? billionths_fitting_decimals(sum) : 0,
                               bit_width((uint64_t)(sum / BILLION) | 1)};
}

char *cost_label_format(const char *tool, const struct text_list *metrics,
                        const struct cost_scale *scales)
{
    char *label = text_copy(tool);
    for (size_t i = 0; scales && i < metrics->count; i++)
        text_append(&label, "\t%u\t%u", scales[i].decimals, scales[i].bits);
    for (size_t i = 0; i < metrics->count; i++)
        text_append(&label, "\n%s", metrics->items[i]);
    return label;
}

static unsigned number_at(const struct text_list *words, size_t index, unsigned most)
{
    uint64_t number = 0;
    if (index < words->count)
        text_to_u64(words->items[index], &number);
    return (unsigned)min_u64(number, most);
}

struct cost_label cost_label_parse(const char *text)
{
    size_t length = strcspn(text, "\n");
    char *first_line = text_copy_prefix(text, length);
    struct text_list words = text_split(first_line, "\t");
    struct cost_label label = {
        .tool = text_copy(words.count > 0 ? words.items[0] : ""),
        .metrics = text_split(text + length, "\n"),
    };
    label.scales = allocate(label.metrics.count, sizeof *label.scales);
    for (size_t i = 0; i < label.metrics.count; i++)
        label.scales[i] = (struct cost_scale){number_at(&words, 1 + 2 * i, MOST_DECIMALS),
                                              number_at(&words, 2 + 2 * i, 64)};
    text_list_free(&words);
    free(first_line);
    return label;
}

void cost_label_free(struct cost_label *label)
{
    free(label->tool);
    text_list_free(&label->metrics);
    free(label->scales);
}
